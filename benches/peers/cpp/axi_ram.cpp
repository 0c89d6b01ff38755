#define M(signal) PIN_##signal
#define PIN_awvalid top.axi_awvalid_i
#define PIN_awready top.axi_awready_o
#define PIN_awid top.axi_awid_i
#define PIN_awaddr top.axi_awaddr_i
#define PIN_awlen top.axi_awlen_i
#define PIN_awsize top.axi_awsize_i
#define PIN_awburst top.axi_awburst_i
#define PIN_wvalid top.axi_wvalid_i
#define PIN_wready top.axi_wready_o
#define PIN_wdata top.axi_wdata_i
#define PIN_wstrb top.axi_wstrb_i
#define PIN_wlast top.axi_wlast_i
#define PIN_bvalid top.axi_bvalid_o
#define PIN_bready top.axi_bready_i
#define PIN_bid top.axi_bid_o
#define PIN_bresp top.axi_bresp_o
#define PIN_arvalid top.axi_arvalid_i
#define PIN_arready top.axi_arready_o
#define PIN_arid top.axi_arid_i
#define PIN_araddr top.axi_araddr_i
#define PIN_arlen top.axi_arlen_i
#define PIN_arsize top.axi_arsize_i
#define PIN_arburst top.axi_arburst_i
#define PIN_rvalid top.axi_rvalid_o
#define PIN_rready top.axi_rready_i
#define PIN_rid top.axi_rid_o
#define PIN_rdata top.axi_rdata_o
#define PIN_rresp top.axi_rresp_o
#define PIN_rlast top.axi_rlast_o
constexpr int ID = 4, ADDR = 16, DATA = 32;

#include "axi.h"

int main(int argc, char** argv) {
  const uint64_t cycles = std::strtoull(argv[1], nullptr, 10);
  VerilatedContext context;
  Vtop top{&context};
  if (argc > 3) rng_state += std::strtoull(argv[3], nullptr, 10);
  Manager manager{top, 0, 1, 0};
  for (; cycle < cycles || !manager.idle(); ++cycle) {
    require(cycle < cycles + 10000, "a burst was never answered");
    top.clk_i = 0;
    top.rst_ni = cycle >= 4;
    if (cycle > 4) manager.drive(cycle < cycles);
    top.eval();
    if (cycle > 4) manager.sample();
    top.clk_i = 1;
    top.eval();
  }
#if VM_COVERAGE
  context.coveragep()->write(argv[2]);
#endif
  return report();
}
