// A flop whose output follows 3 ns after the edge.
`timescale 1ns / 1ps
module delayed (
  input  logic clk,
  input  logic d,
  output logic q = 0
);
  always @(posedge clk) q <= #3 d;
endmodule
