// Three managers read back through the crossbar what they wrote into three memories.
#define M(signal) top.s_axi_##signal
constexpr int ID = 8, ADDR = 64, DATA = 64;

#include "axi.h"

constexpr int kPorts = 3, kWideId = 10;
constexpr uint64_t kStride = 1 << 24;

class Subordinate {
 public:
  Subordinate(Vtop& top, int port) : top{top}, port{port} {}

  void drive() {
    if (!b_valid && !answers.empty() && go()) {
      b_valid = true;
      put<kWideId>(top.m_axi_bid, port, answers.front());
    }
    if (!r_valid && !reads.empty() && go()) {
      r_valid = true;
      put<kWideId>(top.m_axi_rid, port, reads.front().id);
      put<DATA>(top.m_axi_rdata, port, words[reads.front().word]);
      put<1>(top.m_axi_rlast, port, reads.front().beats == 1);
    }
    put<1>(top.m_axi_bvalid, port, b_valid);
    put<1>(top.m_axi_rvalid, port, r_valid);
    put<1>(top.m_axi_awready, port, go());
    put<1>(top.m_axi_wready, port, !writes.empty() && go());
    put<1>(top.m_axi_arready, port, go());
  }

  void sample() {
    if (b_valid && get<1>(top.m_axi_bready, port)) b_valid = false, answers.pop_front();
    if (r_valid && get<1>(top.m_axi_rready, port)) {
      r_valid = false;
      ++reads.front().word;
      if (--reads.front().beats == 0) reads.pop_front();
    }
    if (get<1>(top.m_axi_wvalid & top.m_axi_wready, port)) {
      Burst& burst = writes.front();
      uint64_t& word = words[burst.word++];
      word = merge(word, get<DATA>(top.m_axi_wdata, port), get<kLanes>(top.m_axi_wstrb, port));
      require(get<1>(top.m_axi_wlast, port) == (--burst.beats == 0), "wrong WLAST");
      if (burst.beats == 0) answers.push_back(burst.id), writes.pop_front();
    }
    if (get<1>(top.m_axi_awvalid & top.m_axi_awready, port)) {
      writes.push_back(burst(get<kWideId>(top.m_axi_awid, port), get<ADDR>(top.m_axi_awaddr, port),
                             get<8>(top.m_axi_awlen, port)));
    }
    if (get<1>(top.m_axi_arvalid & top.m_axi_arready, port)) {
      reads.push_back(burst(get<kWideId>(top.m_axi_arid, port), get<ADDR>(top.m_axi_araddr, port),
                            get<8>(top.m_axi_arlen, port)));
    }
  }

 private:
  struct Burst {
    uint64_t id, word, beats;
  };

  Burst burst(uint64_t id, uint64_t address, uint64_t length) const {
    const uint64_t word = (address - port * kStride) / kLanes;
    require(word + length < words.size(), "a burst reached the wrong subordinate");
    return {id, word, length + 1};
  }

  Vtop& top;
  const int port;
  std::deque<Burst> writes, reads;
  std::deque<uint64_t> answers;
  bool b_valid = false, r_valid = false;
  std::vector<uint64_t> words = std::vector<uint64_t>(kPorts * kBlocks * kMaxBeats);
};

int main(int argc, char** argv) {
  const uint64_t cycles = std::strtoull(argv[1], nullptr, 10);
  VerilatedContext context;
  Vtop top{&context};
  std::vector<Manager> managers;
  std::vector<Subordinate> subordinates;
  for (int port = 0; port < kPorts; ++port) {
    managers.emplace_back(top, port, kPorts, kStride);
    subordinates.emplace_back(top, port);
  }
  for (bool idle = false; cycle < cycles || !idle; ++cycle) {
    require(cycle < cycles + 10000, "a burst was never answered");
    top.clk = 0;
    top.rst = cycle < 4;
    for (int port = 0; port < kPorts && cycle > 4; ++port) {
      managers[port].drive(cycle < cycles);
      subordinates[port].drive();
    }
    top.eval();
    idle = true;
    for (int port = 0; port < kPorts && cycle > 4; ++port) {
      managers[port].sample();
      subordinates[port].sample();
      idle &= managers[port].idle();
    }
    top.clk = 1;
    top.eval();
  }
  return report();
}
