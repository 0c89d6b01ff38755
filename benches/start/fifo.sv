// A small design, for the time from new RTL to a first result.
module fifo #(
  parameter int Depth = 16
) (
  input  logic        clk,
  input  logic        rst,
  input  logic        s_tvalid,
  output logic        s_tready,
  input  logic [31:0] s_tdata,
  output logic        m_tvalid,
  input  logic        m_tready,
  output logic [31:0] m_tdata
);
  localparam int Bits = $clog2(Depth);

  logic [31:0] words_q[Depth];
  logic [Bits:0] write_q, read_q;

  assign s_tready = write_q != {!read_q[Bits], read_q[Bits-1:0]};
  assign m_tvalid = write_q != read_q;
  assign m_tdata  = words_q[read_q[Bits-1:0]];

  always_ff @(posedge clk) begin
    if (s_tvalid && s_tready) begin
      words_q[write_q[Bits-1:0]] <= s_tdata;
      write_q <= write_q + 1'b1;
    end
    if (m_tvalid && m_tready) read_q <= read_q + 1'b1;
    if (rst) {write_q, read_q} <= '0;
  end
endmodule
