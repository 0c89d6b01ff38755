// What the hand-written C++ benches share. Each takes a count of cycles and prints what it checked.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Vtop.h"
#include "verilated.h"

inline uint64_t cycle = 0, checks = 0, rng_state = 88172645463325252ULL;

inline uint64_t rnd() {
  rng_state ^= rng_state << 13;
  rng_state ^= rng_state >> 7;
  return rng_state ^= rng_state << 17;
}

// Every source and sink moves in three cycles out of four.
inline bool go() { return (rnd() >> 20 & 3) != 0; }

inline void require(bool holds, const char* what) {
  if (__builtin_expect(holds, 1)) return;
  std::printf("FAIL at cycle %llu: %s\n", static_cast<unsigned long long>(cycle), what);
  std::exit(1);
}

inline int report() {
  require(checks > 0, "nothing was checked");
  std::printf("{\"cycles\": %llu, \"checks\": %llu}\n", static_cast<unsigned long long>(cycle),
              static_cast<unsigned long long>(checks));
  return 0;
}

// Port `index` of a pin that holds several side by side, each `W` bits wide.
template <int W, class T>
inline uint64_t get(const T& pin, int index) {
  return static_cast<uint64_t>(pin) >> index * W & (~0ULL >> (64 - W));
}

template <int W, class T>
inline void put(T& pin, int index, uint64_t value) {
  const uint64_t mask = (~0ULL >> (64 - W)) << index * W;
  pin = (pin & ~mask) | (value << index * W & mask);
}

template <int W, std::size_t N>
inline uint64_t get(const VlWide<N>& pin, int index) {
  static_assert(W == 64);
  return pin[2 * index] | static_cast<uint64_t>(pin[2 * index + 1]) << 32;
}

template <int W, std::size_t N>
inline void put(VlWide<N>& pin, int index, uint64_t value) {
  static_assert(W == 64);
  pin[2 * index] = value;
  pin[2 * index + 1] = value >> 32;
}
