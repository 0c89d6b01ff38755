`timescale 1ns / 1ps
`include "corners.svh"

typedef struct packed {
  logic [3:0] kind;
  logic [1:0][7:0] bytes;
} request_t;

module corners #(
  parameter int Width = 5
) (
  input  logic             clk,
  input  logic             slow_clk,
  input  logic             rst,
  input  logic [Width-1:0] in,
  output logic [Width-1:0] delayed,
  input  request_t         request,
  output request_t         echo,
  input  logic [99:0]      wide[2:3],
  output logic [199:0]     joined,
  inout  wire  [1:0]       pad,
  output logic [7:0]       shown
);
  logic [7:0] count;

  always_ff @(posedge clk) delayed <= #`DELAY in;
  always_ff @(posedge slow_clk) count <= rst ? '0 : count + 1'b1;
  assign echo   = request;
  assign joined = {wide[3], wide[2]};
  assign shown  = count;
endmodule
