// An AXI4 register slice: each channel passes through a buffer of one item.
module axi_slice (
  input  logic        clk, rst,

  input  logic        s_awvalid, s_wvalid, s_wlast, s_bready, s_arvalid, s_rready,
  output logic        s_awready, s_wready, s_bvalid, s_arready, s_rvalid, s_rlast,
  input  logic [1:0]  s_awid, s_awburst, s_arid, s_arburst,
  output logic [1:0]  s_bid, s_bresp, s_rid, s_rresp,
  input  logic [2:0]  s_awsize, s_awprot, s_arsize, s_arprot,
  input  logic [7:0]  s_awlen, s_arlen,
  input  logic [15:0] s_awaddr, s_araddr, s_wstrb,
  input  logic [127:0] s_wdata,
  output logic [127:0] s_rdata,

  output logic        m_awvalid, m_wvalid, m_wlast, m_bready, m_arvalid, m_rready,
  input  logic        m_awready, m_wready, m_bvalid, m_arready, m_rvalid, m_rlast,
  output logic [1:0]  m_awid, m_awburst, m_arid, m_arburst,
  input  logic [1:0]  m_bid, m_bresp, m_rid, m_rresp,
  output logic [2:0]  m_awsize, m_awprot, m_arsize, m_arprot,
  output logic [7:0]  m_awlen, m_arlen,
  output logic [15:0] m_awaddr, m_araddr, m_wstrb,
  output logic [127:0] m_wdata,
  input  logic [127:0] m_rdata
);

  axi_slice_buffer #(34) u_aw (
    clk, rst, s_awvalid, s_awready, m_awvalid, m_awready,
    {s_awid, s_awburst, s_awsize, s_awprot, s_awlen, s_awaddr},
    {m_awid, m_awburst, m_awsize, m_awprot, m_awlen, m_awaddr}
  );
  axi_slice_buffer #(145) u_w (
    clk, rst, s_wvalid, s_wready, m_wvalid, m_wready,
    {s_wlast, s_wstrb, s_wdata},
    {m_wlast, m_wstrb, m_wdata}
  );
  axi_slice_buffer #(4) u_b (
    clk, rst, m_bvalid, m_bready, s_bvalid, s_bready,
    {m_bid, m_bresp},
    {s_bid, s_bresp}
  );
  axi_slice_buffer #(34) u_ar (
    clk, rst, s_arvalid, s_arready, m_arvalid, m_arready,
    {s_arid, s_arburst, s_arsize, s_arprot, s_arlen, s_araddr},
    {m_arid, m_arburst, m_arsize, m_arprot, m_arlen, m_araddr}
  );
  axi_slice_buffer #(133) u_r (
    clk, rst, m_rvalid, m_rready, s_rvalid, s_rready,
    {m_rid, m_rresp, m_rlast, m_rdata},
    {s_rid, s_rresp, s_rlast, s_rdata}
  );

endmodule

module axi_slice_buffer #(
  parameter int unsigned Width = 1
) (
  input  logic             clk, rst,
  input  logic             in_valid,
  output logic             in_ready,
  output logic             out_valid,
  input  logic             out_ready,
  input  logic [Width-1:0] in_data,
  output logic [Width-1:0] out_data
);

  assign in_ready = !out_valid;

  always_ff @(posedge clk) begin
    out_valid <= !rst && (out_valid ? !out_ready : in_valid);
    if (in_ready) out_data <= in_data;
  end

endmodule
