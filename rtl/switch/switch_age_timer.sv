// Starts an ageing sweep one ageing time after the last one ended.
//
// A sweep removes the stations that were not seen since the sweep before it, so a silent station
// stays for at least one ageing time, and at most two plus the length of the sweeps.

module switch_age_timer (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic [19:0] age_time_i,  // in seconds; zero stops ageing
  input  logic [31:0] cycles_per_second_i,
  input  logic        restart_i,

  input  logic        ageing_i,
  output logic        age_o
);

  logic [31:0] cycle_q;
  logic [19:0] second_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || restart_i || ageing_i || age_o) begin
      age_o <= 1'b0;
      cycle_q <= 1;
      second_q <= 1;
    end else if (cycle_q < cycles_per_second_i) begin
      cycle_q <= cycle_q + 1;
    end else begin
      age_o <= second_q == age_time_i && age_time_i != '0;
      cycle_q <= 1;
      second_q <= second_q + 1;
    end
  end

endmodule
