// The APB registers of one end. `aps.toml` and docs/aps.md give the map.
module aps_registers
  import protection_pkg::*;
  import aps_pkg::*;
(
  input  logic           clk_i,
  input  logic           rst_ni,

  input  logic           psel_i,
  input  logic           penable_i,
  input  logic           pwrite_i,
  input  logic [7:0]     paddr_i,
  input  logic [31:0]    pwdata_i,
  output logic [31:0]    prdata_o,

  output logic           enable_o,
  output mode_t          mode_o,
  output logic [2:0]     level_o,
  output logic [2:0]     period_code_o,
  output logic [19:0]    prescale_o,
  output logic [16:0]    hold_off_o,
  output logic [23:0]    wait_to_restore_o,
  output logic [15:0]    continuity_interval_o,
  output logic [7:0]     degrade_frames_o,
  output logic [15:0]    degrade_window_o,
  output logic [15:0]    refresh_o,
  output shaper_config_t shaper_o,
  output command_e       command_o,

  input  message_t       state_i,
  input  defect_e        working_i,
  input  defect_e        protection_i
);

  always_ff @(posedge clk_i) begin
    command_o <= CommandNone;
    if (!rst_ni) begin
      enable_o              <= 1'b0;
      mode_o                <= '1;
      level_o               <= 3'd0;
      period_code_o         <= 3'd1;
      prescale_o            <= 20'd1000;
      hold_off_o            <= '0;
      wait_to_restore_o     <= 24'd3_000_000;
      continuity_interval_o <= 16'd33;
      degrade_frames_o      <= 8'd3;
      degrade_window_o      <= 16'd10_000;
      refresh_o             <= 16'd50_000;
      shaper_o              <= '{rate: 19'h4_0000, burst: 16'd2048};
    end else if (psel_i && penable_i && pwrite_i) begin
      case (paddr_i)
        8'h00: enable_o <= pwdata_i[0];
        8'h04: {period_code_o, level_o, mode_o} <= {pwdata_i[10:8], pwdata_i[6:4], pwdata_i[2:0]};
        8'h08: prescale_o <= pwdata_i[19:0];
        8'h0c: hold_off_o <= pwdata_i[16:0];
        8'h10: wait_to_restore_o <= pwdata_i[23:0];
        8'h14: continuity_interval_o <= pwdata_i[15:0];
        8'h18: {degrade_window_o, degrade_frames_o} <= {pwdata_i[31:16], pwdata_i[7:0]};
        8'h1c: refresh_o <= pwdata_i[15:0];
        8'h20: shaper_o.rate <= pwdata_i[18:0];
        8'h24: shaper_o.burst <= pwdata_i[15:0];
        8'h28: command_o <= command_e'(pwdata_i[2:0]);
        default: ;
      endcase
    end else if (psel_i && !penable_i) begin
      case (paddr_i)
        8'h00: prdata_o <= 32'(enable_o);
        8'h04: prdata_o <= 32'({period_code_o, 1'b0, level_o, 1'b0, mode_o});
        8'h08: prdata_o <= 32'(prescale_o);
        8'h0c: prdata_o <= 32'(hold_off_o);
        8'h10: prdata_o <= 32'(wait_to_restore_o);
        8'h14: prdata_o <= 32'(continuity_interval_o);
        8'h18: prdata_o <= {degrade_window_o, 8'd0, degrade_frames_o};
        8'h1c: prdata_o <= 32'(refresh_o);
        8'h20: prdata_o <= 32'(shaper_o.rate);
        8'h24: prdata_o <= 32'(shaper_o.burst);
        8'h2c: prdata_o <= 32'({protection_i, working_i, 3'd0, state_i.path, state_i.request});
        default: prdata_o <= '0;
      endcase
    end
  end

endmodule
