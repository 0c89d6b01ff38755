`timescale 1ns / 1ps

// A wire between two streams, beside things that other tools have been reported to get wrong.
module reported (
  input  logic       clk,
  input  logic       rst_n,
  input  logic       gate,
  output logic [2:0] gated_q,
  output logic       late_q,
  input  logic       in_valid,
  output logic       in_ready,
  input  logic [7:0] in_data,
  output logic       out_valid,
  input  logic       out_ready,
  output logic [7:0] out_data
);
  assign {out_valid, in_ready, out_data} = {in_valid, out_ready, in_data};

  wire gated_clk = clk && gate;
  always_ff @(posedge gated_clk or negedge rst_n)
    if (!rst_n) gated_q <= 3'b101;
    else gated_q <= '0;

  always_ff @(posedge clk) late_q <= #3 in_valid;

`ifdef ASSERT
  always_ff @(posedge clk) assert (0);
`endif
endmodule
