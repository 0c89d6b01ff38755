// Two lanes in a row, then an offset for each tag from a table that is still only a model.
module scaler
  import pinwright_pkg::pinwright_memory_read;
(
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
  logic coarse_valid, coarse_ready;
  logic [3:0] coarse_tag;
  logic [15:0] coarse_value, fine_value;

  lane #(.Depth(8), .Gain(5)) u_coarse (
    .clk_i, .rst_ni, .in_valid_i, .in_ready_o, .in_tag_i, .in_value_i,
    .out_valid_o(coarse_valid),
    .out_ready_i(coarse_ready),
    .out_tag_o  (coarse_tag),
    .out_value_o(coarse_value)
  );

  lane #(.Depth(2), .Gain(2)) u_fine (
    .clk_i, .rst_ni, .out_valid_o, .out_ready_i, .out_tag_o,
    .in_valid_i (coarse_valid),
    .in_ready_o (coarse_ready),
    .in_tag_i   (coarse_tag),
    .in_value_i (coarse_value),
    .out_value_o(fine_value)
  );

  assign out_value_o = fine_value + 16'(pinwright_memory_read("offsets", 64'(out_tag_o), 1));
endmodule
