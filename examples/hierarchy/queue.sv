// A FIFO of tagged samples.
module queue #(
  parameter int Depth = 4  // a power of two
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
  localparam int Bits = $clog2(Depth);

  logic [19:0] entries_q[Depth];
  logic [Bits:0] written_q, read_q, level;

  assign level = written_q - read_q;
  assign in_ready_o = !level[Bits];
  assign out_valid_o = level != 0;
  assign {out_tag_o, out_value_o} = entries_q[read_q[Bits-1:0]];

  always_ff @(posedge clk_i) begin
    if (in_valid_i && in_ready_o) begin
      entries_q[written_q[Bits-1:0]] <= {in_tag_i, in_value_i};
      written_q <= written_q + 1'b1;
    end
    if (out_valid_o && out_ready_i) read_q <= read_q + 1'b1;
    if (!rst_ni) {written_q, read_q} <= '0;
  end
endmodule
