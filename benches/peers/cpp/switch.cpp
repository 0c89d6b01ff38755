// Sends frames on four ports at once, and compares every byte that leaves with a learning model.
#include <zlib.h>

#include <cstring>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "bench.h"

constexpr int kPorts = 4, kStations = 8;
using Frame = std::shared_ptr<const std::vector<uint8_t>>;

static std::unordered_map<uint64_t, int> learned;
static std::deque<Frame> expected[kPorts][kPorts];
static uint64_t outstanding = 0;

// The last byte but one of an address is its home port.
static uint64_t station(int port, unsigned number) { return 2 | uint64_t(port) << 32 | uint64_t(number) << 40; }

static size_t random_length() {
  const uint64_t bits = rnd(), kind = (bits >> 8) % 100, detail = bits >> 24;
  if (kind < 42) return kind < 30 ? 60 : 61 + detail % 3;
  if (kind < 96) return kind < 84 ? 64 + detail % 64 : 128 + detail % 384;
  return kind < 99 ? 512 + detail % 1002 : 1514;
}

static Frame make_frame(int port, uint64_t source, uint64_t destination) {
  const size_t length = random_length();
  auto bytes = std::make_shared<std::vector<uint8_t>>(length + 16);
  for (size_t at = 8; at < length; at += 8) {
    const uint64_t word = rnd();
    std::memcpy(bytes->data() + at, &word, 8);
  }
  std::memcpy(bytes->data(), &destination, 6);
  std::memcpy(bytes->data() + 6, &source, 6);
  std::memcpy(bytes->data() + 12, "\x88\xb5", 2);
  const uint32_t fcs = crc32(0, bytes->data(), length);
  std::memcpy(bytes->data() + length, &fcs, 4);
  bytes->resize(length + 4);

  learned[source] = port;
  const auto known = learned.find(destination);
  for (int egress = 0; egress < kPorts; ++egress) {
    if (egress == port || (known != learned.end() && known->second != egress)) continue;
    expected[egress][port].push_back(bytes);
    ++outstanding;
  }
  return bytes;
}

struct Port {
  Frame sending;
  size_t sent = 0;
  bool valid = false;
  unsigned announced = 0;
  std::vector<uint8_t> received;
};

static Frame next_frame(int index, Port& port, bool learning) {
  if (learning) return make_frame(index, station(index, port.announced++), ~0ULL >> 16);
  const uint64_t bits = rnd(), kind = (bits >> 8) % 160;
  const int egress = kind < 5 ? index : (index + 1 + (bits >> 20) % (kPorts - 1)) % kPorts;
  const uint64_t known = station(egress, (bits >> 30) % kStations);
  const uint64_t destination = kind < 147 ? known : kind < 156 ? station(9, 0) : ~0ULL >> 16;
  return make_frame(index, station(index, (bits >> 40) % kStations), destination);
}

static void receive(Vtop& top, int index, Port& port) {
  const uint64_t data = get<64>(top.tx_tdata_o, index);
  const auto* bytes = reinterpret_cast<const uint8_t*>(&data);
  port.received.insert(port.received.end(), bytes, bytes + __builtin_popcount(get<8>(top.tx_tkeep_o, index)));
  if (!get<1>(top.tx_tlast_o, index)) return;
  require(port.received.size() > 12 && port.received[10] < kPorts, "a frame from nowhere");
  auto& queue = expected[index][port.received[10]];
  require(!queue.empty() && *queue.front() == port.received, "a wrong frame");
  queue.pop_front();
  port.received.clear();
  --outstanding;
  ++checks;
}

int main(int argc, char** argv) {
  const uint64_t cycles = std::strtoull(argv[1], nullptr, 10);
  VerilatedContext context;
  Vtop top{&context};
  if (argc > 3) rng_state += std::strtoull(argv[3], nullptr, 10);
  Port ports[kPorts];
  // Lookups wait until every station's first frame has come out, so that none races with learning.
  bool learning = true;
  for (; cycle < cycles || outstanding > 0; ++cycle) {
    require(cycle < cycles + 50000, "frames were lost");
    top.clk_i = 0;
    top.rst_ni = cycle >= 4;
    learning &= outstanding > 0 || checks == 0;
    for (int index = 0; index < kPorts && top.rst_ni; ++index) {
      Port& port = ports[index];
      if (!port.sending && (learning ? port.announced < kStations : cycle < cycles)) {
        port.sending = next_frame(index, port, learning);
      }
      if (port.sending && !port.valid && go()) {
        const size_t left = port.sending->size() - port.sent;
        uint64_t data = 0;
        std::memcpy(&data, port.sending->data() + port.sent, left < 8 ? left : 8);
        put<64>(top.rx_tdata_i, index, data);
        put<8>(top.rx_tkeep_i, index, left < 8 ? (1 << left) - 1 : 0xff);
        put<1>(top.rx_tlast_i, index, left <= 8);
        port.valid = true;
      }
      put<1>(top.rx_tvalid_i, index, port.valid);
      put<1>(top.tx_tready_i, index, go());
    }
    top.eval();
    for (int index = 0; index < kPorts && top.rst_ni; ++index) {
      Port& port = ports[index];
      if (port.valid && get<1>(top.rx_tready_o, index)) {
        port.valid = false;
        port.sent += 8;
        if (port.sent >= port.sending->size()) port.sending = nullptr, port.sent = 0;
      }
      if (get<1>(top.tx_tvalid_o & top.tx_tready_i, index)) receive(top, index, port);
    }
    top.clk_i = 1;
    top.eval();
  }
#if VM_COVERAGE
  context.coveragep()->write(argv[2]);
#endif
  return report();
}
