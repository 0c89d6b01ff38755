// Multiplies each item of a stream, with no latency.
module doubler #(
  parameter int Factor = 2
) (
  input  logic        clk,
  input  logic        in_valid,
  output logic        in_ready,
  input  logic [7:0]  in_data,
  output logic        out_valid,
  input  logic        out_ready,
  output logic [15:0] out_data
);
  assign out_valid = in_valid;
  assign in_ready = out_ready;
  assign out_data = 16'(Factor * in_data);
endmodule
