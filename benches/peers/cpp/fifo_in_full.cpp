// The FIFO bench with the rest of what Pinwright does there written out by hand: corner values that
// are keyed by transaction, noise between items, the rules HOLD and STABLE, cover points and digests.
#include <deque>

#include "bench.h"

constexpr uint64_t kGamma = 0x9e3779b97f4a7c15;

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

static uint32_t value(uint64_t transaction) {
  const uint64_t word = mix(mix(transaction * kGamma) + kGamma), choice = word * kGamma >> 32;
  const uint64_t one = 1ULL << ((choice & 0xffff) >> 11), kind = choice >> 27;
  const uint64_t corners[] = {0, one, one - 1, choice >> 16 & 7};
  return kind < 8 ? corners[kind >> 1 & 3] ^ -(kind & 1) : word;
}

struct Monitor {
  uint64_t digest = 0, gaps[3] = {}, waits[3] = {};
  uint32_t seen = 0, idled = 0, waited = 0;

  // Says whether there is a transfer.
  bool sample(bool valid, bool ready, uint32_t data) {
    require(waited == 0 || (valid && data == seen), "an offer was withdrawn or changed");
    seen = data;
    if (!valid) return ++idled, false;
    if (!ready) return ++waited, false;
    ++gaps[(idled > 0) + (idled >= 16)];
    ++waits[(waited > 0) + (waited >= 16)];
    idled = waited = 0;
    for (const uint64_t word : {cycle, uint64_t{data}}) {
      digest = ((digest << 23 | digest >> 41) ^ word) * kGamma + 1;
    }
    return true;
  }
};

Monitor in, out;
uint64_t values[3];

int main(int, char** argv) {
  const uint64_t cycles = std::strtoull(argv[1], nullptr, 10);
  VerilatedContext context;
  Vtop top{&context};
  std::deque<uint32_t> expected;
  bool offering = false;
  for (uint64_t sent = 0; cycle < cycles || !expected.empty(); ++cycle) {
    require(cycle < cycles + 1000, "items were lost");
    top.clk = 0;
    top.rst = cycle < 4;
    if (!offering && !top.rst && cycle < cycles && go()) {
      offering = true;
      top.in_data = value(sent++);
    } else if (!offering && top.in_valid) {
      top.in_data = rnd();
    }
    top.in_valid = offering;
    top.out_ready = go();
    top.eval();
    if (!top.rst && in.sample(top.in_valid, top.in_ready, top.in_data)) {
      ++values[2 * (top.in_data != 0) - (top.in_data == ~0U)];
      expected.push_back(top.in_data);
      offering = false;
    }
    if (!top.rst && out.sample(top.out_valid, top.out_ready, top.out_data)) {
      require(!expected.empty() && expected.front() == top.out_data, "wrong data");
      expected.pop_front();
      ++checks;
    }
    top.clk = 1;
    top.eval();
  }
  return report();
}
