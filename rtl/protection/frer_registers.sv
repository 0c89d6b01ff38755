// The APB registers. `frer.toml` and docs/frer.md give the map.
module frer_registers
  import protection_pkg::*;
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
  output logic           match_o,
  output logic           take_untagged_o,
  output logic [2:0]     members_o,
  output logic [6:0]     history_length_o,
  output logic [19:0]    prescale_o,
  output logic [15:0]    first_number_o,
  output logic [19:0]    reset_time_o,
  output logic [15:0]    latent_difference_o,
  output logic [19:0]    latent_test_period_o,
  output logic [19:0]    latent_reset_period_o,
  output shaper_config_t shaper_o,

  input  logic [31:0]    counters_i[8],
  input  logic [31:0]    latent_resets_i
);

  // Enabling restarts the numbering.
  logic [31:0] generator_resets_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      enable_o              <= 1'b0;
      match_o               <= 1'b0;
      take_untagged_o       <= 1'b0;
      members_o             <= 3'd2;
      history_length_o      <= 7'd2;
      prescale_o            <= 20'd1000;
      first_number_o        <= '0;
      reset_time_o          <= 20'd10_000;
      latent_difference_o   <= 16'd100;
      latent_test_period_o  <= 20'd20_000;
      latent_reset_period_o <= 20'd300_000;
      shaper_o              <= '{rate: 19'h4_0000, burst: 16'd2048};
      generator_resets_q    <= '0;
    end else if (psel_i && penable_i && pwrite_i) begin
      case (paddr_i)
        8'h00: begin
          enable_o <= pwdata_i[0];
          if (pwdata_i[0] && !enable_o) generator_resets_q <= generator_resets_q + 1'b1;
        end
        8'h04: begin
          {take_untagged_o, match_o} <= pwdata_i[1:0];
          members_o                  <= pwdata_i[6:4];
          history_length_o           <= pwdata_i[14:8];
        end
        8'h08: prescale_o <= pwdata_i[19:0];
        8'h0c: first_number_o <= pwdata_i[15:0];
        8'h10: reset_time_o <= pwdata_i[19:0];
        8'h14: latent_difference_o <= pwdata_i[15:0];
        8'h18: latent_test_period_o <= pwdata_i[19:0];
        8'h1c: latent_reset_period_o <= pwdata_i[19:0];
        8'h20: shaper_o.rate <= pwdata_i[18:0];
        8'h24: shaper_o.burst <= pwdata_i[15:0];
        default: ;
      endcase
    end else if (psel_i && !penable_i) begin
      casez (paddr_i)
        8'h00: prdata_o <= 32'(enable_o);
        8'h04: prdata_o <= 32'({history_length_o, 1'b0, members_o, 2'd0, take_untagged_o, match_o});
        8'h08: prdata_o <= 32'(prescale_o);
        8'h0c: prdata_o <= 32'(first_number_o);
        8'h10: prdata_o <= 32'(reset_time_o);
        8'h14: prdata_o <= 32'(latent_difference_o);
        8'h18: prdata_o <= 32'(latent_test_period_o);
        8'h1c: prdata_o <= 32'(latent_reset_period_o);
        8'h20: prdata_o <= 32'(shaper_o.rate);
        8'h24: prdata_o <= 32'(shaper_o.burst);
        8'b010?_??00: prdata_o <= counters_i[paddr_i[4:2]];
        8'h60: prdata_o <= latent_resets_i;
        8'h64: prdata_o <= generator_resets_q;
        default: prdata_o <= '0;
      endcase
    end
  end

  logic unused_pwdata;
  assign unused_pwdata = ^pwdata_i[31:20];

endmodule
