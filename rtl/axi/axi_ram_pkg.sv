// Encodings and burst arithmetic that both halves of axi_ram use.
package axi_ram_pkg;

  localparam logic [1:0] BurstFixed = 2'd0;
  localparam logic [1:0] BurstWrap = 2'd2;

  localparam logic [1:0] RespOkay = 2'd0;
  localparam logic [1:0] RespSlverr = 2'd2;

  // A burst never leaves its 4 KB page, so only the offset within the page moves.
  localparam int unsigned PageBits = 12;
  typedef logic [PageBits-1:0] offset_t;

  // The offset of the beat that follows the one at `offset`.
  function automatic offset_t next_offset(offset_t offset, logic [7:0] len, logic [2:0] size,
                                          logic [1:0] burst);
    offset_t step = offset_t'(1) << size;
    offset_t following = (offset & ~(step - 1'b1)) + step;
    offset_t window = ((offset_t'(len) + 1'b1) << size) - 1'b1;
    case (burst)
      BurstFixed: return offset;
      BurstWrap: return (offset & ~window) | (following & window);
      default: return following;
    endcase
  endfunction

endpackage
