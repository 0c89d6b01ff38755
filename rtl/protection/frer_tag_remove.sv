// Takes the R-TAG out of the frames of one member stream. After each frame it reports what it
// found, and takes nothing more until that frame has its verdict.
module frer_tag_remove
  import protection_pkg::*;
  import frer_pkg::*;
(
  input  logic     clk_i,
  input  logic     enable_i,

  input  logic     in_valid_i,
  output logic     in_ready_o,
  input  beat_t    in_beat_i,
  input  logic     in_error_i,  // with the last beat

  input  logic     room_i,      // for at least three more beats
  output logic     write_o,
  output beat_t    beat_o,

  output logic     waiting_o,
  output arrival_t arrival_o,
  input  logic     judged_i
);

  typedef enum logic [2:0] {
    Header,
    Untagged,
    Number,
    Shift,
    Flush,
    Waiting
  } state_e;

  state_e      state_q;
  logic [2:0]  word_q;
  logic [15:0] held_q;
  logic [1:0]  held_keep_q;

  assign waiting_o  = state_q == Waiting;
  assign in_ready_o = room_i && state_q < Flush;

  always_ff @(posedge clk_i) begin
    write_o <= 1'b0;
    if (!enable_i || judged_i) begin
      state_q            <= Header;
      word_q             <= '0;
      arrival_o.numbered <= 1'b0;
    end else if (state_q == Flush) begin
      write_o <= 1'b1;
      beat_o  <= '{1'b1, 4'(held_keep_q), 32'(held_q)};
      state_q <= Waiting;
    end else if (in_valid_i && in_ready_o) begin
      logic [15:0] ether_type;
      logic in_tag;
      ether_type = swap_bytes(in_beat_i.data[15:0]);
      in_tag = state_q == Number;
      write_o     <= 1'b1;
      beat_o      <= in_beat_i;
      held_q      <= in_beat_i.data[31:16];
      held_keep_q <= in_beat_i.keep[3:2];
      case (state_q)
        Header: begin
          word_q <= word_q + 1'b1;
          if (word_q >= 3'd3 && ether_type == RtagEtherType) begin
            in_tag = 1'b1;
            state_q <= Number;
          end else if (word_q == 3'd4 || (word_q == 3'd3 && ether_type != VlanEtherType)) begin
            state_q <= Untagged;
          end
        end
        Number: begin
          arrival_o.numbered <= 1'b1;
          arrival_o.number   <= swap_bytes(in_beat_i.data[15:0]);
          state_q            <= Shift;
        end
        Shift: begin
          beat_o <= '{in_beat_i.last && !in_beat_i.keep[2], {in_beat_i.keep[1:0], 2'b11},
                      {in_beat_i.data[15:0], held_q}};
        end
        default: ;
      endcase
      if (in_tag) write_o <= 1'b0;
      if (in_beat_i.last) begin
        arrival_o.errored <= in_error_i || in_tag;
        state_q <= state_q == Shift && in_beat_i.keep[2] ? Flush : Waiting;
      end
    end
  end

endmodule
