// Watches one received path, and reports its defect once the hold-off time has passed.
// Times are in ticks.
module aps_defects
  import aps_pkg::*;
(
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic        tick_i,

  input  logic [15:0] continuity_interval_i,
  input  logic [7:0]  degrade_frames_i,  // errored frames that make a degrade; 0 for never
  input  logic [15:0] degrade_window_i,  // this long without one clears the count
  input  logic [16:0] hold_off_i,

  input  logic        link_up_i,
  input  logic        continuity_i,      // a good continuity check arrived
  input  logic        errored_i,         // an errored frame arrived

  output defect_e     defect_o
);

  logic [17:0] silence_q;  // ticks left until continuity is lost
  logic [15:0] window_q;
  logic [7:0]  errors_q;
  logic [16:0] hold_off_q;
  logic        link_up_q;

  always_ff @(posedge clk_i) begin
    defect_e present;
    if (!link_up_q || silence_q == '0) present = Failed;
    else if (errors_q == degrade_frames_i && errors_q != '0) present = Degraded;
    else present = Healthy;

    link_up_q <= link_up_i;

    if (continuity_i || !enable_i) silence_q <= 18'((20'(continuity_interval_i) * 20'd7) >> 1);
    else if (tick_i && silence_q != '0) silence_q <= silence_q - 1'b1;

    if (errored_i) begin
      window_q <= degrade_window_i;
      if (errors_q < degrade_frames_i) errors_q <= errors_q + 1'b1;
    end else if (tick_i) begin
      if (window_q > 16'd1) window_q <= window_q - 1'b1;
      else errors_q <= '0;
    end

    // An improvement is reported at once. Anything worse waits, and is looked at again then.
    if (present < defect_o) defect_o <= present;
    if (hold_off_q != '0) begin
      if (tick_i) hold_off_q <= hold_off_q - 1'b1;
      if (tick_i && hold_off_q == 17'd1) defect_o <= present;
    end else if (present > defect_o) begin
      hold_off_q <= hold_off_i;
      if (hold_off_i == '0) defect_o <= present;
    end

    if (!enable_i) begin
      errors_q   <= '0;
      hold_off_q <= '0;
      defect_o   <= Healthy;
    end
  end

endmodule
