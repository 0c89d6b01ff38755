// One end of a protected link: bridge, selector, defect detection and the APS protocol.
// Link 0 is the working path and link 1 the protection path.
module aps_end
  import protection_pkg::*;
  import aps_pkg::*;
#(
  parameter logic [7:0] STATION = 8'd1
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        psel_i,
  input  logic        penable_i,
  input  logic        pwrite_i,
  input  logic [7:0]  paddr_i,
  input  logic [31:0] pwdata_i,
  output logic [31:0] prdata_o,

  input  logic        in_valid_i,
  output logic        in_ready_o,
  input  beat_t       in_beat_i,

  output logic        out_valid_o,
  input  logic        out_ready_i,
  output beat_t       out_beat_o,

  output logic [1:0]  tx_valid_o,
  input  logic [1:0]  tx_ready_i,
  output beat_t       tx_beat_o[2],

  input  logic [1:0]  rx_valid_i,
  output logic [1:0]  rx_ready_o,
  input  beat_t       rx_beat_i[2],
  input  logic [1:0]  rx_error_i,
  input  logic [1:0]  link_up_i,

  output logic        selected_o
);

  logic enabled, enable, tick;
  mode_t mode;
  logic [2:0] level, period_code;
  logic [7:0] degrade_frames;
  logic [15:0] continuity_interval, degrade_window, refresh;
  logic [16:0] hold_off;
  logic [19:0] prescale;
  logic [23:0] wait_to_restore;
  shaper_config_t shaper;
  command_e command;
  defect_e defects[2];
  message_t state, remote_q, messages[2];
  beat_t bridged_beat;
  logic [1:0] bridged_valid, bridged_ready, room, done, client, aps, selector;

  assign enable     = enabled && rst_ni;
  assign selected_o = state.path;
  assign selector   = {state.path == Protection, state.path == Working};
  assign rx_ready_o = room & ~done;

  aps_registers u_registers (
    .clk_i,
    .rst_ni,
    .psel_i,
    .penable_i,
    .pwrite_i,
    .paddr_i,
    .pwdata_i,
    .prdata_o,
    .enable_o             (enabled),
    .mode_o               (mode),
    .level_o              (level),
    .period_code_o        (period_code),
    .prescale_o           (prescale),
    .hold_off_o           (hold_off),
    .wait_to_restore_o    (wait_to_restore),
    .continuity_interval_o(continuity_interval),
    .degrade_frames_o     (degrade_frames),
    .degrade_window_o     (degrade_window),
    .refresh_o            (refresh),
    .shaper_o             (shaper),
    .command_o            (command),
    .state_i              (state),
    .working_i            (defects[Working]),
    .protection_i         (defects[Protection])
  );

  protection_prescaler u_prescaler (
    .clk_i,
    .enable_i(enable),
    .cycles_i(prescale),
    .tick_o  (tick)
  );

  // The last valid APS frame from the protection path stands.
  always_ff @(posedge clk_i) begin
    if (!enable || !mode.bidirectional) remote_q <= '{NoRequest, Working};
    else if (aps[Protection]) remote_q <= messages[Protection];
  end

  aps_controller u_controller (
    .clk_i,
    .enable_i         (enable),
    .tick_i           (tick),
    .revertive_i      (mode.revertive),
    .wait_to_restore_i(wait_to_restore),
    .command_i        (command),
    .working_i        (defects[Working]),
    .protection_i     (defects[Protection]),
    .remote_i         (remote_q),
    .state_o          (state)
  );

  protection_egress u_bridge (
    .clk_i,
    .enable_i   (enable),
    .shaper_i   (shaper),
    .links_i    (mode.one_to_one ? selector : 2'b11),
    .in_valid_i,
    .in_ready_o,
    .in_beat_i,
    .out_valid_o(bridged_valid),
    .out_ready_i(bridged_ready),
    .out_beat_o (bridged_beat)
  );

  protection_ingress u_selector (
    .clk_i,
    .enable_i(enable),
    .room_o  (room),
    .write_i (rx_valid_i & rx_ready_o),
    .beat_i  (rx_beat_i),
    .keep_i  (client & selector),
    .drop_i  (done),
    .out_valid_o,
    .out_ready_i,
    .out_beat_o
  );

  for (genvar path = 0; path < 2; path++) begin : gen_paths
    logic errored, continuity;

    aps_link_tx #(
      .STATION(STATION),
      .PATH   (1'(path))
    ) u_tx (
      .clk_i,
      .enable_i             (enable),
      .tick_i               (tick),
      .mode_i               (mode),
      .level_i              (level),
      .period_code_i        (period_code),
      .continuity_interval_i(continuity_interval),
      .refresh_i            (refresh),
      .state_i              (state),
      .client_valid_i       (bridged_valid[path]),
      .client_ready_o       (bridged_ready[path]),
      .client_beat_i        (bridged_beat),
      .link_valid_o         (tx_valid_o[path]),
      .link_ready_i         (tx_ready_i[path]),
      .link_beat_o          (tx_beat_o[path])
    );

    aps_link_rx u_rx (
      .clk_i,
      .enable_i    (enable),
      .level_i     (level),
      .take_i      (rx_valid_i[path] && rx_ready_o[path]),
      .data_i      (rx_beat_i[path].data),
      .last_i      (rx_beat_i[path].last),
      .error_i     (rx_error_i[path]),
      .done_o      (done[path]),
      .client_o    (client[path]),
      .errored_o   (errored),
      .continuity_o(continuity),
      .aps_o       (aps[path]),
      .message_o   (messages[path])
    );

    aps_defects u_defects (
      .clk_i,
      .enable_i             (enable),
      .tick_i               (tick),
      .continuity_interval_i(continuity_interval),
      .degrade_frames_i     (degrade_frames),
      .degrade_window_i     (degrade_window),
      .hold_off_i           (hold_off),
      .link_up_i            (link_up_i[path]),
      .continuity_i         (continuity),
      .errored_i            (errored),
      .defect_o             (defects[path])
    );
  end

endmodule
