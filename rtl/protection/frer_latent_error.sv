// Latent error detection. While all member streams work, each passed frame is followed by one
// discarded copy for each other member; a drift between the two shows that redundancy is lost.
// Times are in ticks.
module frer_latent_error (
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic        tick_i,

  input  logic [2:0]  members_i,
  input  logic [15:0] difference_i,  // the drift that is tolerated
  input  logic [19:0] test_period_i,
  input  logic [19:0] reset_period_i,

  input  logic [31:0] passed_i,
  input  logic [31:0] discarded_i,

  output logic        error_o,       // for one cycle
  output logic [31:0] resets_o
);

  logic [19:0] test_timer_q, reset_timer_q;
  logic [31:0] base_q;

  always_ff @(posedge clk_i) begin
    error_o <= 1'b0;
    if (!enable_i) begin
      test_timer_q  <= 20'd1;
      reset_timer_q <= 20'd1;
      base_q        <= '0;
      resets_o      <= 32'd1;
    end else if (tick_i) begin
      logic [31:0] balance, drift;
      balance = passed_i * (32'(members_i) - 32'd1) - discarded_i;
      drift   = balance - base_q;
      if (drift[31]) drift = -drift;

      test_timer_q <= test_timer_q + 1'b1;
      if (test_timer_q >= test_period_i) begin
        test_timer_q <= 20'd1;
        error_o      <= members_i > 3'd1 && drift > 32'(difference_i);
      end

      reset_timer_q <= reset_timer_q + 1'b1;
      if (reset_timer_q >= reset_period_i) begin
        reset_timer_q <= 20'd1;
        base_q        <= balance;
        resets_o      <= resets_o + 1'b1;
      end
    end
  end

endmodule
