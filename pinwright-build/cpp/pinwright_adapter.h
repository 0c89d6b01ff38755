// Joins one Verilated class to the table. It shares a translation unit with the model, so that
// `eval` is inlined. The includer declares Vmodel, PINWRIGHT_SIGNALS, PINWRIGHT_CLOCK_TOGGLES and
// the features in use.
#if defined(PINWRIGHT_FST)
#include "verilated_fst_c.h"
#define PINWRIGHT_TRACER VerilatedFstC
#elif defined(PINWRIGHT_VCD)
#include "verilated_vcd_c.h"
#define PINWRIGHT_TRACER VerilatedVcdC
#endif
#ifdef PINWRIGHT_COVERAGE
#include "verilated_cov.h"
#endif

namespace {

struct Adapter final : pinwright_instance {
  using pinwright_instance::pinwright_instance;

  Vmodel model{this, "TOP"};

  void* signal(uint32_t slot) override {
    // The host will access this many bytes.
#define PINWRIGHT_SIGNAL(index, member, bytes, feeds)                               \
  static_assert(sizeof(model.member) == bytes, "unsupported port type: " #member); \
  if (slot == index) return &model.member;
    PINWRIGHT_SIGNALS
#undef PINWRIGHT_SIGNAL
    return nullptr;
  }

  bool feeds_logic(uint32_t slot) override {
#define PINWRIGHT_SIGNAL(index, member, bytes, feeds) feeds,
    static constexpr bool kFeeds[] = {PINWRIGHT_SIGNALS true};
    return kFeeds[slot];
  }

  void run_final_blocks() override { model.final(); }

#ifdef PINWRIGHT_DELAYS
  uint64_t next_event() override {
    return model.eventsPending() ? model.nextTimeSlot() : UINT64_MAX;
  }
#endif

#ifdef PINWRIGHT_TRACER
  // Verilator wants to know before time passes.
  const bool may_trace = (traceEverOn(true), true);
  PINWRIGHT_TRACER* tracer = nullptr;
  uint64_t next_dump = 0;

  bool open_waves(const char* path) override {
    close_waves();
    if (!tracer) model.trace(tracer = new PINWRIGHT_TRACER, 99);
    tracer->open(path);
    return tracer->isOpen();
  }
  void dump_waves(uint64_t time) override {
    if (!tracer || !tracer->isOpen() || time < next_dump) return;
    tracer->dump(time);
    next_dump = time + 1;
  }
  void close_waves() override {
    if (tracer && tracer->isOpen()) tracer->close();
  }
  ~Adapter() override { delete tracer; }
#endif

#ifdef PINWRIGHT_COVERAGE
  bool write_coverage(const char* path) override {
    if (names_points) {
      coveragep()->write(path);
      return true;
    }
    const auto twin = std::make_unique<Adapter>(seed, 0, nullptr, host, true);
    for (size_t at = 0; at < counters.size(); ++at) *twin->counters[at] = *counters[at];
    return twin->write_coverage(path);
  }
#endif
};

// The logic that a settled model leaves out also counts the toggles of the clocks.
void count_clock_toggles(Vmodel___024root* vlSelf) {
  [[maybe_unused]] Vmodel___024root& vlSelfRef = *vlSelf;
  [[maybe_unused]] Vmodel__Syms* const vlSymsp = vlSelf->vlSymsp;
  PINWRIGHT_CLOCK_TOGGLES
}

}  // namespace

pinwright_instance* pinwright::construct(uint64_t seed, int argc, const char** argv,
                                         pinwright_host host) {
#ifdef PINWRIGHT_COVERGROUPS
  return new Adapter{seed, argc, argv, host, true};
#else
  return new Adapter{seed, argc, argv, host, false};
#endif
}

pinwright_status pinwright::eval(pinwright_instance* instance, uint64_t time, int settled) {
  if (VL_UNLIKELY(instance->broken)) return instance->status;
  instance->enter();
  instance->time(time);
  Vmodel& model = static_cast<Adapter*>(instance)->model;
  model.rootp->__Vsettled = settled;
  count_clock_toggles(model.rootp);
  try {
    model.eval();
  } catch (...) {
    instance->give_up();
  }
#ifdef PINWRIGHT_COVERAGE
  instance->was_evaluated = true;
#endif
  return instance->status;
}
