// Plays recorded input values into the switch and checks nothing: the least that a run can cost.
#include "bench.h"

// One 64-bit word for each input, in the order that `record-pins` is given.
struct Inputs {
  uint64_t rst_n, data[4], keep, last, valid, ready, psel, penable, pwrite, paddr, pwdata;
};

int main(int argc, char** argv) {
  std::FILE* file = std::fopen(argv[1], "rb");
  require(file, "no recording");
  VerilatedContext context;
  Vtop top{&context};
  static Inputs block[512];
  while (const size_t count = std::fread(block, sizeof(Inputs), 512, file)) {
    for (const Inputs* in = block; in < block + count; ++in, ++cycle) {
      top.clk_i = 0;
      top.rst_ni = in->rst_n;
      for (int port = 0; port < 4; ++port) put<64>(top.rx_tdata_i, port, in->data[port]);
      top.rx_tkeep_i = in->keep;
      top.rx_tlast_i = in->last;
      top.rx_tvalid_i = in->valid;
      top.tx_tready_i = in->ready;
      top.apb_psel_i = in->psel;
      top.apb_penable_i = in->penable;
      top.apb_pwrite_i = in->pwrite;
      top.apb_paddr_i = in->paddr;
      top.apb_pwdata_i = in->pwdata;
      top.eval();
      // The frames that leave show that the switch did the same work.
      checks += __builtin_popcount(top.tx_tvalid_o & top.tx_tready_i & top.tx_tlast_o);
      top.clk_i = 1;
      top.eval();
    }
  }
  return report();
}
