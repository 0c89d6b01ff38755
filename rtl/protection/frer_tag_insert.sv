// Numbers each frame with an R-TAG, after the addresses and any VLAN tag. The tag has six bytes,
// so the rest of the frame moves by half a beat. A frame that ends within its header gets no tag.
module frer_tag_insert
  import protection_pkg::*;
  import frer_pkg::*;
(
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic [15:0] first_number_i,  // taken while disabled

  input  logic        in_valid_i,
  output logic        in_ready_o,
  input  beat_t       in_beat_i,

  output logic        out_valid_o,
  input  logic        out_ready_i,
  output beat_t       out_beat_o
);

  typedef enum logic [1:0] {
    Header,
    Number,
    Shift,
    Flush
  } state_e;

  state_e      state_q;
  logic [2:0]  word_q;
  logic [15:0] number_q;
  beat_t       held_q;
  logic        advance;

  assign advance    = out_ready_i || !out_valid_o;
  assign in_ready_o = enable_i && advance && state_q inside {Header, Shift};

  always_ff @(posedge clk_i) begin
    if (!enable_i) begin
      state_q     <= Header;
      word_q      <= '0;
      number_q    <= first_number_i;
      out_valid_o <= 1'b0;
    end else if (advance) begin
      out_valid_o <= in_valid_i || !in_ready_o;
      if (in_valid_i && in_ready_o) held_q <= in_beat_i;
      case (state_q)
        Header:
        if (in_valid_i) begin
          logic vlan;
          vlan = swap_bytes(in_beat_i.data[15:0]) == VlanEtherType;
          out_beat_o <= in_beat_i;
          word_q     <= in_beat_i.last ? '0 : word_q + 1'b1;
          if (!in_beat_i.last && (word_q == 3'd4 || (word_q == 3'd3 && !vlan))) begin
            out_beat_o.data <= {16'd0, swap_bytes(RtagEtherType)};
            word_q          <= '0;
            state_q         <= Number;
          end
        end
        Number: begin
          out_beat_o <= '{1'b0, 4'hf, {held_q.data[15:0], swap_bytes(number_q)}};
          number_q   <= number_q + 1'b1;
          state_q    <= Shift;
        end
        Shift:
        if (in_valid_i) begin
          out_beat_o <= '{in_beat_i.last && !in_beat_i.keep[2], {in_beat_i.keep[1:0], 2'b11},
                          {in_beat_i.data[15:0], held_q.data[31:16]}};
          if (in_beat_i.last) state_q <= in_beat_i.keep[2] ? Flush : Header;
        end
        Flush: begin
          out_beat_o <= '{held_q.last, held_q.keep >> 2, held_q.data >> 16};
          state_q    <= Header;
        end
      endcase
    end
  end

endmodule
