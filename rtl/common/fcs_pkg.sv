// The Ethernet frame check sequence (CRC-32), up to eight bytes at a time.

package fcs_pkg;

  // The state before a frame's first byte.
  localparam logic [31:0] FcsInit = '1;
  // The state after the last byte of a frame whose FCS is good.
  localparam logic [31:0] FcsResidue = 32'hdebb_20e3;

  localparam logic [31:0] Polynomial = 32'hedb8_8320;

  // The CRC is linear, so each nibble of a word adds its own term. A term bit is a function of
  // four inputs: one LUT in an FPGA, and one table read for all 32 bits in a simulator.
  typedef logic [15:0][15:0][31:0] terms_t;

  function automatic terms_t nibble_terms();
    logic [31:0] term;
    for (int value = 0; value < 16; value++) begin
      term = value;
      for (int nibble = 15; nibble >= 0; nibble--) begin
        repeat (4) term = (term >> 1) ^ (term[0] ? Polynomial : '0);
        nibble_terms[nibble][value] = term;
      end
    end
  endfunction

  localparam terms_t Terms = nibble_terms();

  // The state after the low `count` bytes of `data`, 0 to 8 of them.
  function automatic logic [31:0] fcs_step(logic [31:0] state, logic [63:0] data,
                                           logic [3:0] count);
    // Leading zeros leave a zero state alone, so a short word is moved up against the end.
    logic [63:0] word = (data ^ 64'(state)) << {4'd8 - count, 3'b0};
    fcs_step = state >> {count, 3'b0};
    for (int nibble = 0; nibble < 16; nibble++) fcs_step ^= Terms[nibble][word[4*nibble+:4]];
  endfunction

endpackage
