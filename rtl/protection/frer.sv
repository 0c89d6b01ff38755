// Frame replication and elimination for one stream. The talker numbers each frame of `in` and
// copies it onto the member streams of `tx`. The listener recovers the stream from `rx` onto `out`.
module frer
  import protection_pkg::*;
  import frer_pkg::*;
#(
  parameter int MEMBERS = 4  // ports; a register says how many the talker uses
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,  // synchronous

  input  logic                     psel_i,
  input  logic                     penable_i,
  input  logic                     pwrite_i,
  input  logic [7:0]               paddr_i,
  input  logic [31:0]              pwdata_i,
  output logic [31:0]              prdata_o,
  output logic                     pready_o,

  input  logic                     in_tvalid_i,
  output logic                     in_tready_o,
  input  logic [31:0]              in_tdata_i,
  input  logic [3:0]               in_tkeep_i,
  input  logic                     in_tlast_i,

  output logic [MEMBERS-1:0]       tx_tvalid_o,
  input  logic [MEMBERS-1:0]       tx_tready_i,
  output logic [MEMBERS-1:0][31:0] tx_tdata_o,
  output logic [MEMBERS-1:0][3:0]  tx_tkeep_o,
  output logic [MEMBERS-1:0]       tx_tlast_o,

  // TUSER on a last beat marks an errored frame.
  input  logic [MEMBERS-1:0]       rx_tvalid_i,
  output logic [MEMBERS-1:0]       rx_tready_o,
  input  logic [MEMBERS-1:0][31:0] rx_tdata_i,
  input  logic [MEMBERS-1:0][3:0]  rx_tkeep_i,
  input  logic [MEMBERS-1:0]       rx_tlast_i,
  input  logic [MEMBERS-1:0]       rx_tuser_i,

  output logic                     out_tvalid_o,
  input  logic                     out_tready_i,
  output logic [31:0]              out_tdata_o,
  output logic [3:0]               out_tkeep_o,
  output logic                     out_tlast_o,

  // Pulses at each latent error test that finds one.
  output logic                     latent_error_o
);

  if (MEMBERS < 2 || MEMBERS > 4) begin : gen_bad_members
    $error("MEMBERS must be from 2 to 4");
  end

  logic enabled, enable, tick, match, take_untagged, numbered_valid, numbered_ready, pass;
  logic [2:0] members;
  logic [6:0] history_length;
  logic [15:0] first_number, latent_difference;
  logic [19:0] prescale, reset_time, latent_test_period, latent_reset_period;
  logic [31:0] counters[8], latent_resets;
  logic [MEMBERS-1:0] room, write, waiting, judged;
  shaper_config_t shaper;
  beat_t numbered_beat, tx_beat, stripped[MEMBERS];
  arrival_t arrivals[MEMBERS];

  assign enable     = enabled && rst_ni;
  assign pready_o   = 1'b1;
  assign tx_tdata_o = {MEMBERS{tx_beat.data}};
  assign tx_tkeep_o = {MEMBERS{tx_beat.keep}};
  assign tx_tlast_o = {MEMBERS{tx_beat.last}};

  frer_registers u_registers (
    .clk_i,
    .rst_ni,
    .psel_i,
    .penable_i,
    .pwrite_i,
    .paddr_i,
    .pwdata_i,
    .prdata_o,
    .enable_o             (enabled),
    .match_o              (match),
    .take_untagged_o      (take_untagged),
    .members_o            (members),
    .history_length_o     (history_length),
    .prescale_o           (prescale),
    .first_number_o       (first_number),
    .reset_time_o         (reset_time),
    .latent_difference_o  (latent_difference),
    .latent_test_period_o (latent_test_period),
    .latent_reset_period_o(latent_reset_period),
    .shaper_o             (shaper),
    .counters_i           (counters),
    .latent_resets_i      (latent_resets)
  );

  protection_prescaler u_prescaler (
    .clk_i,
    .enable_i(enable),
    .cycles_i(prescale),
    .tick_o  (tick)
  );

  frer_tag_insert u_insert (
    .clk_i,
    .enable_i      (enable),
    .first_number_i(first_number),
    .in_valid_i    (in_tvalid_i),
    .in_ready_o    (in_tready_o),
    .in_beat_i     ({in_tlast_i, in_tkeep_i, in_tdata_i}),
    .out_valid_o   (numbered_valid),
    .out_ready_i   (numbered_ready),
    .out_beat_o    (numbered_beat)
  );

  protection_egress #(
    .LINKS(MEMBERS)
  ) u_replicate (
    .clk_i,
    .enable_i   (enable),
    .shaper_i   (shaper),
    .links_i    (~({MEMBERS{1'b1}} << members)),
    .in_valid_i (numbered_valid),
    .in_ready_o (numbered_ready),
    .in_beat_i  (numbered_beat),
    .out_valid_o(tx_tvalid_o),
    .out_ready_i(tx_tready_i),
    .out_beat_o (tx_beat)
  );

  for (genvar member = 0; member < MEMBERS; member++) begin : gen_members
    frer_tag_remove u_remove (
      .clk_i,
      .enable_i  (enable),
      .in_valid_i(rx_tvalid_i[member]),
      .in_ready_o(rx_tready_o[member]),
      .in_beat_i ({rx_tlast_i[member], rx_tkeep_i[member], rx_tdata_i[member]}),
      .in_error_i(rx_tuser_i[member]),
      .room_i    (room[member]),
      .write_o   (write[member]),
      .beat_o    (stripped[member]),
      .waiting_o (waiting[member]),
      .arrival_o (arrivals[member]),
      .judged_i  (judged[member])
    );
  end

  frer_recovery #(
    .MEMBERS(MEMBERS)
  ) u_recovery (
    .clk_i,
    .enable_i        (enable),
    .tick_i          (tick),
    .match_i         (match),
    .take_untagged_i (take_untagged),
    .history_length_i(history_length),
    .reset_time_i    (reset_time),
    .waiting_i       (waiting),
    .arrival_i       (arrivals),
    .judged_o        (judged),
    .pass_o          (pass),
    .counters_o      (counters)
  );

  frer_latent_error u_latent_error (
    .clk_i,
    .enable_i      (enable),
    .tick_i        (tick),
    .members_i     (members),
    .difference_i  (latent_difference),
    .test_period_i (latent_test_period),
    .reset_period_i(latent_reset_period),
    .passed_i      (counters[Passed]),
    .discarded_i   (counters[Discarded]),
    .error_o       (latent_error_o),
    .resets_o      (latent_resets)
  );

  protection_ingress #(
    .LINKS(MEMBERS)
  ) u_eliminate (
    .clk_i,
    .enable_i   (enable),
    .room_o     (room),
    .write_i    (write),
    .beat_i     (stripped),
    .keep_i     (pass ? judged : '0),
    .drop_i     (judged),
    .out_valid_o(out_tvalid_o),
    .out_ready_i(out_tready_i),
    .out_beat_o ({out_tlast_o, out_tkeep_o, out_tdata_o})
  );

endmodule
