// A register slice that corrupts one rare value. It also crashes the simulator on the simplest
// stimulus, or with +hang never returns from it, as a shrinker is bound to find.
module fragile (
  input  logic        clk,
  input  logic        rst,
  input  logic        in_valid,
  input  logic [15:0] in_data,
  output logic        out_valid,
  output logic [15:0] out_data
);
  import "DPI-C" function void break_down(input bit hang);

  logic started_q;

  always_ff @(posedge clk) begin
    out_valid <= in_valid && !rst;
    out_data  <= in_data[7:0] == 8'h5a && started_q ? ~in_data : in_data;
    started_q <= (started_q || in_valid) && !rst;
    if (!rst && in_valid && !started_q && in_data == 0) break_down($test$plusargs("hang") != 0);
  end
endmodule
