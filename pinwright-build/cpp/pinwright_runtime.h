// Comes before Verilator's runtime and before every model; it is what gets precompiled.
#ifndef PINWRIGHT_RUNTIME_H
#define PINWRIGHT_RUNTIME_H

// Left alone, Verilator prints to standard output and ends the process.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_STOP_MAYBE
#define VL_USER_FATAL
#define VL_USER_WARN
#define VL_PRINTF pinwright_printf
#define VL_TIME_CONTEXT
int pinwright_printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
void vl_stop_maybe(const char* file, int line, const char* hier, bool maybe);

#include <atomic>
#include <string>
#include <vector>

#include "pinwright_table.h"
#include "verilated.h"
#include "verilated_dpi.h"

// All that does not depend on the design. The adapter derives from it.
struct pinwright_instance : VerilatedContext {
  pinwright_instance(uint64_t seed, int argc, const char** argv, pinwright_host host,
                     bool names_points);
  virtual ~pinwright_instance();

  virtual void* signal(uint32_t slot) = 0;
  virtual bool feeds_logic(uint32_t slot) = 0;
  virtual void run_final_blocks() = 0;
  virtual uint64_t next_event() { return UINT64_MAX; }
  virtual bool open_waves(const char*) { return false; }
  virtual void dump_waves(uint64_t) {}
  virtual void close_waves() {}
  virtual bool write_coverage(const char*) { return false; }

  // Makes this the thread's context. Instances never change threads, so if this one was the last
  // to be entered anywhere, it still is, and the slow thread-local store is skipped.
  void enter() {
    if (VL_UNLIKELY(last_entered.load(std::memory_order_relaxed) != this)) enter_slowly();
  }
  void enter_slowly();
  // Turns the exception that is being handled into a status.
  void give_up() noexcept;
  void record(pinwright_status status, const char* file, int line, const std::string& message);

  static std::atomic<pinwright_instance*> last_entered;

  pinwright_status status = PINWRIGHT_RUNNING;
  // An exception left the model half evaluated.
  bool broken = false;
  bool armed = true;
  bool was_evaluated = false;
  // Naming coverage points costs far more than a short run, so it waits until they are written.
  const bool names_points;
  std::vector<uint32_t*> counters;
  uint64_t bytes_printed = 0;
  uint32_t points_named = 0;
  std::string numbered_page;
  uint32_t stops = 0;
  uint32_t stop_line = 0;
  const uint64_t seed;
  bool starts_at_zero = false;
  const pinwright_host host;
  std::string stop_file, stop_message, last_print, output, taken_output;
  bool output_was_cut = false;
};

namespace pinwright {

// Defined by the adapter.
pinwright_instance* construct(uint64_t seed, int argc, const char** argv, pinwright_host host);
pinwright_status eval(pinwright_instance* instance, uint64_t time, int settled);

// A stop in an `initial` block, which counts whether or not checks are armed.
void stop_in_initial(const char* file, int line, const char* hier, bool maybe = true);

// Ends an evaluation that does not converge.
[[noreturn]] void did_not_settle();

// Stands for a call into the runtime, in a design that never turns assertions off.
constexpr bool assertions_are_on(int, int) { return true; }

// SplitMix64's output function.
inline uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// Power-on values depend on the seed, the scope, the variable's name and the place in it, and on
// nothing else: not on which other variables a build has kept. The key is 0 if they are all zero.
uint64_t scope_key(const char* scope);

inline uint64_t power_on(uint64_t scope, uint64_t name, const void* variable, const void* element,
                         int bits) {
  const uint64_t offset = static_cast<const char*>(element) - static_cast<const char*>(variable);
  return scope ? mix((scope ^ name) + offset * 0x9e3779b97f4a7c15ULL) >> (64 - bits) : 0;
}

inline void power_on_wide(uint64_t scope, uint64_t name, const void* variable, EData* words,
                          int bits) {
  for (; bits > 0; bits -= 32, ++words) {
    *words = power_on(scope, name, variable, words, bits < 32 ? bits : 32);
  }
}

// Clears and lists coverage counters. Returns whether their points are to be named now.
bool add_counters(uint32_t* first, int count);

// A coverage page with a new number after it, so that Verilator adds up no two points. The text
// lasts until the next call.
const char* numbered(const char* page);

// Up to 64 bits of a signal: those whose toggles are still to be seen, and their last values.
struct Toggle {
  uint64_t last = 0, wanted = ~0ULL;
};

// Toggles do not count at power-on, when values are random.
bool counts_toggles();

// For one counter a bit, or for two.
void count_toggles(Toggle* state, uint32_t* counters, uint64_t word, uint64_t fresh);
void count_edges(Toggle* state, uint32_t* counters, uint64_t word, uint64_t fresh);

inline uint64_t fresh_toggles(const Toggle* state, int bits, uint64_t word) {
  return (word ^ state->last) & state->wanted & (~0ULL >> (64 - bits));
}

inline void toggle(Toggle* state, int bits, uint32_t* counters, uint64_t word) {
  const uint64_t fresh = fresh_toggles(state, bits, word);
  if (VL_UNLIKELY(fresh)) count_toggles(state, counters, word, fresh);
}

inline void toggle_both_ways(Toggle* state, int bits, uint32_t* counters, uint64_t word) {
  const uint64_t fresh = fresh_toggles(state, bits, word);
  if (VL_UNLIKELY(fresh)) count_edges(state, counters, word, fresh);
}

template <typename Words>
void toggle_both_ways_wide(Toggle* state, int bits, uint32_t* counters, const Words& words) {
  for (int at = 0; 32 * at < bits; ++at) {
    toggle_both_ways(state + at, std::min(32, bits - 32 * at), counters + 64 * at, words[at]);
  }
}

#if VERILATOR_VERSION_INTEGER < 5008000
// This version's set of pending triggers takes a byte for each, which is slow if there are many.
template <std::size_t kCount>
class PackedTriggers {
  static constexpr std::size_t kWords = (kCount + 63) / 64;
  std::array<uint64_t, kWords> words{};

  struct Bit {
    uint64_t& word;
    const std::size_t shift;
    operator bool() const { return word >> shift & 1; }
    void operator=(bool value) { word = (word & ~(1ULL << shift)) | uint64_t{value} << shift; }
    void operator=(const Bit& other) { *this = bool{other}; }
  };

 public:
  void clear() { words.fill(0); }
  [[gnu::always_inline]] Bit at(std::size_t index) { return {words[index / 64], index % 64}; }
  bool any() const {
    uint64_t all = 0;
    for (const uint64_t word : words) all |= word;
    return all;
  }
  void set(const PackedTriggers& other) {
    for (std::size_t at = 0; at < kWords; ++at) words[at] |= other.words[at];
  }
  void andNot(const PackedTriggers& a, const PackedTriggers& b) {
    for (std::size_t at = 0; at < kWords; ++at) words[at] = a.words[at] & ~b.words[at];
  }
};
template <std::size_t kCount>
using Triggers = std::conditional_t<(kCount > 8), PackedTriggers<kCount>, VlTriggerVec<kCount>>;
#define VlTriggerVec pinwright::Triggers
#endif

}  // namespace pinwright

#endif
