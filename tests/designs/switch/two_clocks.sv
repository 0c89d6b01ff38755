// The small switch with its last port, in and out, on a clock of its own.
module two_clocks (
  input  logic        clk, far_clk, rst,

  input  logic [15:0] s_tdata,
  input  logic [1:0]  s_tlast, s_tvalid, m_tready,
  output logic [15:0] m_tdata,
  output logic [1:0]  m_tlast, m_tvalid, s_tready,

  input  logic [7:0]  far_s_tdata,
  input  logic        far_s_tlast, far_s_tvalid, far_m_tready,
  output logic [7:0]  far_m_tdata,
  output logic        far_m_tlast, far_m_tvalid, far_s_tready
);

  logic [7:0] in_data, out_data;
  logic       in_last, in_valid, in_ready, out_last, out_valid, out_ready;

  two_clocks_crossing u_in (
    rst, far_clk, far_s_tvalid, far_s_tready, {far_s_tlast, far_s_tdata},
    clk, in_valid, in_ready, {in_last, in_data}
  );
  small_switch #(.Ports(3)) u_switch (
    .clk, .rst,
    .s_tdata({in_data, s_tdata}), .s_tlast({in_last, s_tlast}),
    .s_tvalid({in_valid, s_tvalid}), .s_tready({in_ready, s_tready}),
    .m_tdata({out_data, m_tdata}), .m_tlast({out_last, m_tlast}),
    .m_tvalid({out_valid, m_tvalid}), .m_tready({out_ready, m_tready})
  );
  two_clocks_crossing u_out (
    rst, clk, out_valid, out_ready, {out_last, out_data},
    far_clk, far_m_tvalid, far_m_tready, {far_m_tlast, far_m_tdata}
  );

endmodule

// Carries one beat at a time from one clock to another.
module two_clocks_crossing (
  input  logic       rst,
  input  logic       in_clk, in_valid,
  output logic       in_ready,
  input  logic [8:0] in_data,
  input  logic       out_clk,
  output logic       out_valid,
  input  logic       out_ready,
  output logic [8:0] out_data
);

  logic       put_q, got_q;
  logic [1:0] put_sync_q, got_sync_q;

  assign in_ready  = put_q == got_sync_q[1];
  assign out_valid = got_q != put_sync_q[1];

  always_ff @(posedge in_clk) begin
    if (in_ready) out_data <= in_data;
    {put_q, got_sync_q} <= rst ? '0 : {put_q ^ (in_valid && in_ready), got_sync_q[0], got_q};
  end

  always_ff @(posedge out_clk) begin
    {got_q, put_sync_q} <= rst ? '0 : {got_q ^ (out_valid && out_ready), put_sync_q[0], put_q};
  end

endmodule
