// Divides the clock into the ticks that every protocol timer counts. A tick stands for 100 us, so
// a smaller divisor runs all timers faster.
module protection_prescaler (
  input  logic        clk_i,
  input  logic        enable_i,  // low holds the divider in reset
  input  logic [19:0] cycles_i,  // per tick; 0 acts as 1
  output logic        tick_o
);

  logic [19:0] count_q;

  always_ff @(posedge clk_i) begin
    tick_o  <= 1'b0;
    count_q <= count_q + 1'b1;
    if (!enable_i || count_q >= cycles_i) begin
      tick_o  <= enable_i;
      count_q <= 20'd1;
    end
  end

endmodule
