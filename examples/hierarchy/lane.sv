// A queue, then a gain. It also measures the peak of what it has put out.
module lane #(
  parameter int Depth = 4,
  parameter int Gain  = 3
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        in_valid_i,
  output logic        in_ready_o,
  input  logic [3:0]  in_tag_i,
  input  logic [15:0] in_value_i,
  output logic        out_valid_o,
  input  logic        out_ready_i,
  output logic [3:0]  out_tag_o,
  output logic [15:0] out_value_o
);
  logic queued_valid, queued_ready;
  logic [3:0] queued_tag;
  logic [15:0] queued_value;

  queue #(.Depth(Depth)) u_queue (
    .clk_i, .rst_ni, .in_valid_i, .in_ready_o, .in_tag_i, .in_value_i,
    .out_valid_o(queued_valid),
    .out_ready_i(queued_ready),
    .out_tag_o  (queued_tag),
    .out_value_o(queued_value)
  );

  gain #(.Gain(Gain)) u_gain (
    .clk_i, .rst_ni, .out_valid_o, .out_ready_i, .out_tag_o, .out_value_o,
    .in_valid_i(queued_valid),
    .in_ready_o(queued_ready),
    .in_tag_i  (queued_tag),
    .in_value_i(queued_value)
  );

  // The debug port. Nothing is wired to it yet, so no pin of the design shows what it does.
  /* verilator lint_off UNDRIVEN */
  /* verilator lint_off UNUSEDSIGNAL */
  logic debug_valid, debug_clear;
  logic [15:0] peak_q;
  /* verilator lint_on UNUSEDSIGNAL */
  /* verilator lint_on UNDRIVEN */

  always_ff @(posedge clk_i) begin
    if (out_valid_o && out_ready_i && out_value_o > peak_q) peak_q <= out_value_o;
    if (!rst_ni || (debug_valid && debug_clear)) peak_q <= '0;
  end
endmodule
