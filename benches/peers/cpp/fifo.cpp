#include <deque>

#include "bench.h"

int main(int argc, char** argv) {
  const uint64_t cycles = std::strtoull(argv[1], nullptr, 10);
  VerilatedContext context;
  Vtop top{&context};
  std::deque<uint32_t> expected;
  bool offering = false;
  for (; cycle < cycles || !expected.empty(); ++cycle) {
    require(cycle < cycles + 1000, "items were lost");
    top.clk = 0;
    top.rst = cycle < 4;
    if (!offering && !top.rst && cycle < cycles && go()) {
      offering = true;
      top.in_data = rnd();
    }
    top.in_valid = offering;
    top.out_ready = go();
    top.eval();
    if (!top.rst && top.in_valid && top.in_ready) {
      expected.push_back(top.in_data);
      offering = false;
    }
    if (!top.rst && top.out_valid && top.out_ready) {
      require(!expected.empty() && expected.front() == top.out_data, "wrong data");
      expected.pop_front();
      ++checks;
    }
    top.clk = 1;
    top.eval();
  }
#if VM_COVERAGE
  context.coveragep()->write(argv[2]);
#endif
  return report();
}
