// An AXI4 manager that checks what it reads against what it wrote. The includer defines M(signal),
// the pin of a signal, and the widths ID, ADDR and DATA.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "bench.h"

constexpr int kLanes = DATA / 8, kMaxBeats = 16, kBlocks = 256, kOutstanding = 8, kIds = 16;

inline uint64_t merge(uint64_t old, uint64_t data, unsigned strobes) {
  uint64_t mask = 0;
  for (int lane = 0; lane < kLanes; ++lane) mask |= (strobes >> lane & 1 ? 0xffULL : 0) << 8 * lane;
  return (old & ~mask) | (data & mask);
}

class Manager {
 public:
  // It uses kBlocks blocks of its own, dealt out over `targets` ranges that lie `stride` apart.
  Manager(Vtop& top, int port, int targets, uint64_t stride)
      : top{top}, port{port}, targets{targets}, stride{stride} {}

  bool idle() const { return open[0] + open[1] == 0; }

  void drive(bool generating) {
    if (generating) issue();
    if (!aw_valid && !aw.empty() && go()) {
      aw_valid = true;
      put<ID>(M(awid), port, aw.front().id);
      put<ADDR>(M(awaddr), port, address(aw.front()));
      put<8>(M(awlen), port, aw.front().beats - 1);
      put<3>(M(awsize), port, __builtin_ctz(kLanes));
      put<2>(M(awburst), port, 1);
    }
    if (!w_valid && !w.empty() && go()) {
      w_valid = true;
      put<DATA>(M(wdata), port, w.front().data);
      put<kLanes>(M(wstrb), port, w.front().strobes);
      put<1>(M(wlast), port, w.front().last);
    }
    if (!ar_valid && !ar.empty() && go()) {
      ar_valid = true;
      put<ID>(M(arid), port, ar.front().id);
      put<ADDR>(M(araddr), port, address(ar.front()));
      put<8>(M(arlen), port, ar.front().beats - 1);
      put<3>(M(arsize), port, __builtin_ctz(kLanes));
      put<2>(M(arburst), port, 1);
    }
    put<1>(M(awvalid), port, aw_valid);
    put<1>(M(wvalid), port, w_valid);
    put<1>(M(arvalid), port, ar_valid);
    put<1>(M(bready), port, go());
    put<1>(M(rready), port, go());
  }

  void sample() {
    if (aw_valid && get<1>(M(awready), port)) aw_valid = false, aw.pop_front();
    if (w_valid && get<1>(M(wready), port)) w_valid = false, w.pop_front();
    if (ar_valid && get<1>(M(arready), port)) ar_valid = false, ar.pop_front();
    if (get<1>(M(bvalid), port) && get<1>(M(bready), port)) {
      auto& waiting = pending[1][get<ID>(M(bid), port) % kIds];
      require(!waiting.empty() && get<2>(M(bresp), port) == 0, "bad write response");
      end(1, waiting);
    }
    if (get<1>(M(rvalid), port) && get<1>(M(rready), port)) {
      auto& waiting = pending[0][get<ID>(M(rid), port) % kIds];
      require(!waiting.empty() && get<2>(M(rresp), port) == 0, "bad read response");
      Burst& burst = waiting.front();
      const Word& word = words[burst.word++];
      require(merge(word.data, get<DATA>(M(rdata), port), word.known) == word.data, "wrong data");
      require(get<1>(M(rlast), port) == (--burst.beats == 0), "wrong RLAST");
      ++checks;
      if (burst.beats == 0) end(0, waiting);
    }
  }

 private:
  struct Burst {
    unsigned id, block, word, beats;
  };
  struct Beat {
    uint64_t data;
    unsigned strobes;
    bool last;
  };
  struct Word {
    uint64_t data;
    unsigned known;
  };

  uint64_t address(const Burst& burst) const {
    return burst.block % targets * stride + (port * kBlocks * kMaxBeats + burst.word) * kLanes;
  }

  // A block has one burst in flight at a time, so each read has one right answer.
  void issue() {
    if (aw.size() + ar.size() > 1) return;
    static constexpr unsigned kShort[] = {1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4};
    const uint64_t bits = rnd();
    const unsigned write = bits >> 8 & 1, block = (bits >> 16) % kBlocks, kind = bits >> 32 & 15;
    if (open[write] == kOutstanding || busy[block]) return;
    const unsigned beats = kind < 11 ? kShort[kind] : 5 + (bits >> 40) % 12;
    const Burst burst{unsigned(bits >> 52) % kIds, block, block * kMaxBeats, beats};
    busy[block] = true;
    ++open[write];
    pending[write][burst.id].push_back(burst);
    (write ? aw : ar).push_back(burst);
    for (unsigned beat = 0; write && beat < beats; ++beat) {
      const unsigned all = (1u << kLanes) - 1, strobes = (bits >> 56) % 3 ? all : rnd() & all;
      Word& word = words[burst.word + beat];
      w.push_back({rnd(), strobes, beat + 1 == beats});
      word = {merge(word.data, w.back().data, strobes), word.known | strobes};
    }
  }

  void end(int write, std::deque<Burst>& waiting) {
    busy[waiting.front().block] = false;
    --open[write];
    waiting.pop_front();
  }

  Vtop& top;
  const int port, targets;
  const uint64_t stride;
  std::deque<Burst> aw, ar, pending[2][kIds];
  std::deque<Beat> w;
  bool aw_valid = false, w_valid = false, ar_valid = false;
  int open[2] = {};
  std::array<bool, kBlocks> busy{};
  std::vector<Word> words = std::vector<Word>(kBlocks * kMaxBeats);
};
