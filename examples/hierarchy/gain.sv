// Multiplies each sample by a constant, in one pipeline stage.
module gain #(
  parameter int Gain = 3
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
  assign in_ready_o = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      out_valid_o <= in_valid_i;
      out_tag_o   <= in_tag_i;
      out_value_o <= in_value_i * 16'(Gain);
    end
    if (!rst_ni) out_valid_o <= 1'b0;
  end
endmodule
