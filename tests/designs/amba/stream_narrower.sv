// Sends each 32-bit AXI4-Stream beat as two of 16 bits. Bytes whose TKEEP is low come out scrambled,
// as the protocol allows.
module stream_narrower (
  input  logic        clk,
  input  logic        rst_n,

  input  logic        s_tvalid,
  output logic        s_tready,
  input  logic [31:0] s_tdata,
  input  logic [3:0]  s_tkeep,
  input  logic        s_tlast,
  input  logic [1:0]  s_tid,

  output logic        m_tvalid,
  input  logic        m_tready,
  output logic [15:0] m_tdata,
  output logic [1:0]  m_tkeep,
  output logic        m_tlast,
  output logic [1:0]  m_tid
);

  logic [31:0] data_q;
  logic [3:0] keep_q;
  logic last_q, done;

  assign done = keep_q[3:2] == '0;
  assign s_tready = !m_tvalid || (m_tready && done);
  assign m_tkeep = keep_q[1:0];
  assign m_tdata = data_q[15:0] ^ {{8{!keep_q[1]}}, {8{!keep_q[0]}}};
  assign m_tlast = last_q && done;

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) m_tvalid <= 1'b0;
    else if (s_tready) m_tvalid <= s_tvalid;
  end

  always_ff @(posedge clk) begin
    if (s_tready) {data_q, keep_q, last_q, m_tid} <= {s_tdata, s_tkeep, s_tlast, s_tid};
    else if (m_tready) {data_q, keep_q} <= {data_q >> 16, keep_q >> 2};
  end

endmodule
