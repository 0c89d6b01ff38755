// Only pins, for a test to play both ends of a bus in front of a monitor.
module wires (
  input logic        clk, rst,
  input logic        awvalid, awready, awlock, wvalid, wready, wlast, bvalid, bready,
  input logic        arvalid, arready, arlock, rvalid, rready, rlast,
  input logic [1:0]  awburst, arburst, bresp, rresp,
  input logic [2:0]  awsize, arsize,
  input logic [3:0]  awid, arid, bid, rid, awcache, arcache, wstrb,
  input logic [7:0]  awlen, arlen,
  input logic [15:0] awaddr, araddr,
  input logic [31:0] wdata, rdata,

  input logic        tvalid, tready, tlast,
  input logic [3:0]  tkeep, tstrb,
  input logic [31:0] tdata,

  input logic        psel, penable, pready, pwrite, pslverr,
  input logic [3:0]  pstrb,
  input logic [15:0] paddr,
  input logic [31:0] pwdata, prdata
);
endmodule
