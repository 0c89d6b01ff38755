// An AXI4 memory with several outstanding transactions, answered out of order between IDs.
//
// It takes FIXED, INCR and WRAP bursts, narrow and unaligned beats and any strobes, at one read
// beat and one write beat per cycle. Addresses from `Bytes` up get SLVERR. Reset keeps the
// contents. No input reaches an output within a cycle.
module axi_ram #(
  parameter  int unsigned DataWidth = 32,              // a power of two, 8 to 1024
  parameter  int unsigned AddrWidth = 16,              // 12 to 30
  parameter  int unsigned IdWidth   = 4,
  parameter  int unsigned Slots     = 4,               // bursts per direction: a power of two
  parameter  int unsigned Bytes     = 2 ** AddrWidth,  // whole 4 KB pages
  localparam int unsigned Lanes     = DataWidth / 8
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 axi_awvalid_i,
  output logic                 axi_awready_o,
  input  logic [IdWidth-1:0]   axi_awid_i,
  input  logic [AddrWidth-1:0] axi_awaddr_i,
  input  logic [7:0]           axi_awlen_i,
  input  logic [2:0]           axi_awsize_i,
  input  logic [1:0]           axi_awburst_i,

  input  logic                 axi_wvalid_i,
  output logic                 axi_wready_o,
  input  logic [DataWidth-1:0] axi_wdata_i,
  input  logic [Lanes-1:0]     axi_wstrb_i,
  input  logic                 axi_wlast_i,

  output logic                 axi_bvalid_o,
  input  logic                 axi_bready_i,
  output logic [IdWidth-1:0]   axi_bid_o,
  output logic [1:0]           axi_bresp_o,

  input  logic                 axi_arvalid_i,
  output logic                 axi_arready_o,
  input  logic [IdWidth-1:0]   axi_arid_i,
  input  logic [AddrWidth-1:0] axi_araddr_i,
  input  logic [7:0]           axi_arlen_i,
  input  logic [2:0]           axi_arsize_i,
  input  logic [1:0]           axi_arburst_i,

  output logic                 axi_rvalid_o,
  input  logic                 axi_rready_i,
  output logic [IdWidth-1:0]   axi_rid_o,
  output logic [DataWidth-1:0] axi_rdata_o,
  output logic [1:0]           axi_rresp_o,
  output logic                 axi_rlast_o
);

  if (DataWidth < 8 || DataWidth > 1024 || 2 ** $clog2(DataWidth) != DataWidth) begin : gen_bad_data
    $fatal(1, "DataWidth must be a power of two from 8 to 1024.");
  end
  if (AddrWidth < 12 || AddrWidth > 30) begin : gen_bad_addr
    $fatal(1, "AddrWidth must be from 12 to 30.");
  end
  if (Slots < 2 || 2 ** $clog2(Slots) != Slots) begin : gen_bad_slots
    $fatal(1, "Slots must be a power of two, at least 2.");
  end
  if (Bytes == 0 || Bytes % 4096 != 0 || Bytes > 2 ** AddrWidth) begin : gen_bad_bytes
    $fatal(1, "Bytes must be a whole number of 4 KB pages that AddrWidth can address.");
  end

  localparam int unsigned Words = Bytes / Lanes;
  typedef logic [$clog2(Words)-1:0] index_t;

  logic [DataWidth-1:0] mem_q[Words];

  logic [AddrWidth-1:0] write_addr, read_addr;
  logic [DataWidth-1:0] write_mask;
  index_t write_index, read_index;
  logic write;

  assign write_index = index_t'(write_addr >> $clog2(Lanes));
  assign read_index = index_t'(read_addr >> $clog2(Lanes));

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    assign write_mask[8*lane+:8] = {8{axi_wstrb_i[lane]}};
  end

  always_ff @(posedge clk_i) begin
    if (write) begin
      mem_q[write_index] <= (mem_q[write_index] & ~write_mask) | (axi_wdata_i & write_mask);
    end
  end

  axi_ram_write #(
    .AddrWidth(AddrWidth),
    .IdWidth  (IdWidth),
    .Slots    (Slots)
  ) u_write (
    .clk_i,
    .rst_ni,
    .awvalid_i    (axi_awvalid_i),
    .awready_o    (axi_awready_o),
    .awid_i       (axi_awid_i),
    .awaddr_i     (axi_awaddr_i),
    .awlen_i      (axi_awlen_i),
    .awsize_i     (axi_awsize_i),
    .awburst_i    (axi_awburst_i),
    .wvalid_i     (axi_wvalid_i),
    .wready_o     (axi_wready_o),
    .wlast_i      (axi_wlast_i),
    .bvalid_o     (axi_bvalid_o),
    .bready_i     (axi_bready_i),
    .bid_o        (axi_bid_o),
    .bresp_o      (axi_bresp_o),
    .mem_write_o  (write),
    .mem_addr_o   (write_addr),
    .mem_present_i(32'(write_addr) < Bytes)
  );

  axi_ram_read #(
    .DataWidth(DataWidth),
    .AddrWidth(AddrWidth),
    .IdWidth  (IdWidth),
    .Slots    (Slots)
  ) u_read (
    .clk_i,
    .rst_ni,
    .arvalid_i    (axi_arvalid_i),
    .arready_o    (axi_arready_o),
    .arid_i       (axi_arid_i),
    .araddr_i     (axi_araddr_i),
    .arlen_i      (axi_arlen_i),
    .arsize_i     (axi_arsize_i),
    .arburst_i    (axi_arburst_i),
    .rvalid_o     (axi_rvalid_o),
    .rready_i     (axi_rready_i),
    .rid_o        (axi_rid_o),
    .rdata_o      (axi_rdata_o),
    .rresp_o      (axi_rresp_o),
    .rlast_o      (axi_rlast_o),
    .mem_addr_o   (read_addr),
    .mem_present_i(32'(read_addr) < Bytes),
    .mem_data_i   (mem_q[read_index])
  );

endmodule
