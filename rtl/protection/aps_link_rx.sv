// Sorts the frames of one received link. Each output pulses in the cycle after a last beat.
// OAM frames of our level or below end here; those of higher levels are client traffic.
module aps_link_rx
  import protection_pkg::*;
  import aps_pkg::*;
(
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic [2:0]  level_i,

  input  logic        take_i,  // a beat transfers
  input  logic [31:0] data_i,
  input  logic        last_i,
  input  logic        error_i,  // with the last beat

  output logic        done_o,
  output logic        client_o,
  output logic        errored_o,
  output logic        continuity_o,
  output logic        aps_o,
  output message_t    message_o
);

  logic [2:0] word_q;
  logic oam_q, continuity_q, aps_q;

  always_ff @(posedge clk_i) begin
    {done_o, client_o, errored_o, continuity_o, aps_o} <= '0;
    if (!enable_i) begin
      word_q <= '0;
    end else if (take_i) begin
      if (word_q != 3'd5) word_q <= word_q + 1'b1;
      if (word_q == 3'd3) begin
        logic oam, ours;
        oam  = swap_bytes(data_i[15:0]) == OamEtherType;
        ours = oam && data_i[23:21] == level_i;
        oam_q        <= oam && data_i[23:21] <= level_i;
        continuity_q <= ours && data_i[31:24] == ContinuityOpcode;
        aps_q        <= ours && data_i[31:24] == ApsOpcode;
      end
      if (word_q == 3'd4) begin
        message_o <= '{request_e'(data_i[23:20]), data_i[24]};
        if (data_i[31:25] != '0 || !(data_i[23:20] inside {0, 1, 5, 7, 9, 11, 13, 14, 15})) begin
          aps_q <= 1'b0;
        end
      end
      if (last_i) begin
        word_q    <= '0;
        done_o    <= 1'b1;
        errored_o <= error_i;
        if (!error_i && word_q == 3'd5) begin
          {client_o, continuity_o, aps_o} <= {!oam_q, continuity_q, aps_q};
        end
      end
    end
  end

  // The OAM version and the far end's mode bits.
  logic unused_data;
  assign unused_data = ^data_i[19:16];

endmodule
