// The least bench that gives a result: words through the FIFO at full rate, compared.
#include <cstdio>

#include "Vfifo.h"

int main() {
  Vfifo fifo;
  uint32_t sent = 0, received = 0;
  for (int cycle = 0; cycle < 10000; ++cycle) {
    fifo.clk = 0;
    fifo.rst = cycle < 10;
    fifo.in_valid = fifo.out_ready = !fifo.rst;
    fifo.in_data = sent;
    fifo.eval();
    if (fifo.in_valid && fifo.in_ready) ++sent;
    if (fifo.out_valid && fifo.out_ready && fifo.out_data != received++) return 1;
    fifo.clk = 1;
    fifo.eval();
  }
  std::printf("%u words\n", received);
  return received == 0;
}
