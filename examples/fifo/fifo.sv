// A first-in, first-out buffer between two valid/ready streams.
module fifo #(
  parameter int WIDTH = 32,
  parameter int DEPTH = 16  // a power of two
) (
  input  logic             clk,
  input  logic             rst,

  input  logic             in_valid,
  output logic             in_ready,
  input  logic [WIDTH-1:0] in_data,

  output logic             out_valid,
  input  logic             out_ready,
  output logic [WIDTH-1:0] out_data
);
  localparam int AW = $clog2(DEPTH);

  logic [WIDTH-1:0] slots_q[DEPTH];
  // The top bit tells a full buffer from an empty one.
  logic [AW:0] write_q, read_q;

  assign in_ready  = write_q != {~read_q[AW], read_q[AW-1:0]};
  assign out_valid = write_q != read_q;
  assign out_data  = slots_q[read_q[AW-1:0]];

  always_ff @(posedge clk) begin
    if (in_valid && in_ready) begin
      slots_q[write_q[AW-1:0]] <= in_data;
      write_q <= write_q + 1'b1;
    end
    if (out_valid && out_ready) read_q <= read_q + 1'b1;
    if (rst) begin
      write_q <= '0;
      read_q  <= '0;
    end
  end
endmodule
