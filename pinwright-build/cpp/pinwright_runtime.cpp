// Verilator's hooks and the function table. Compiled once, and linked into every model.
#include "pinwright_runtime.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "pinwright.h"

namespace {

// The newest output is kept: between this much and twice as much.
constexpr size_t kOutputKept = 512 * 1024;
constexpr uint64_t kMostOutput = 256 << 20;
// A loop that only `$finish` or `$fatal` would leave is cut short after so many of them.
constexpr uint32_t kMostStops = 100000;

struct Abandon {};

pinwright_instance& current() {
  return *static_cast<pinwright_instance*>(Verilated::threadContextp());
}

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// Runs model code for a caller that cannot take exceptions.
template <typename Action>
bool guarded(pinwright_instance* instance, Action action) {
  instance->enter();
  try {
    action();
    return true;
  } catch (...) {
    instance->give_up();
    return false;
  }
}

void stop_and_go_on(pinwright_status status, const char* file, int line, const std::string& text) {
  current().record(status, file, line, text);
  if (++current().stops > kMostStops) throw Abandon{};
}

void access_memory(const char* name, uint64_t address, void* data, size_t length, bool write) {
  const pinwright_host& host = current().host;
  if (host.access_memory(host.context, name, address, static_cast<uint8_t*>(data), length, write)) {
    return;
  }
  current().record(PINWRIGHT_FATAL, "", 0,
                   std::string{"the bench shares no memory named `"} + name + "`");
}

bool fits_a_value(int bytes) {
  if (bytes >= 1 && bytes <= 8) return true;
  current().record(PINWRIGHT_FATAL, "", 0,
                   "a memory access takes 1 to 8 bytes, not " + std::to_string(bytes));
  return false;
}

std::vector<std::pair<const char*, pinwright_reference*>>& references() {
  static std::vector<std::pair<const char*, pinwright_reference*>> all;
  return all;
}

}  // namespace

std::atomic<pinwright_instance*> pinwright_instance::last_entered{nullptr};

pinwright_instance::pinwright_instance(uint64_t seed, int argc, const char** argv,
                                       pinwright_host host, bool names_points)
    : names_points{names_points}, seed{seed}, host{host} {
  enter_slowly();
  threads(1);
#if VERILATOR_VERSION_INTEGER >= 5024000
  quiet(true);
#endif
  // Verilator takes 0 to mean "pick one".
  randSeed(static_cast<int>(pinwright::mix(seed) % INT32_MAX) + 1);
  commandArgs(argc, argv);
  for (int at = 0; at < argc; ++at) starts_at_zero |= std::string{argv[at]} == "+pinwright+zero";
}

pinwright_instance::~pinwright_instance() {
  // Files that the RTL left open would otherwise pile up over many seeds.
  for (FILE* file : m_fdps) {
    if (file && file != stdin && file != stdout && file != stderr) std::fclose(file);
  }
  last_entered.store(nullptr, std::memory_order_relaxed);
}

void pinwright_instance::enter_slowly() {
  Verilated::threadContextp(this);
  last_entered.store(this, std::memory_order_relaxed);
}

void pinwright_instance::record(pinwright_status next, const char* file, int line,
                                const std::string& message) {
  // The first one counts, but nothing hides a worse one: `$finish` least of all.
  const auto rank = [](pinwright_status s) { return s == PINWRIGHT_ASSERTION ? PINWRIGHT_ERROR : s; };
  if (rank(next) <= rank(status)) return;
  status = next;
  stop_file = file ? file : "";
  stop_line = line;
  stop_message = message;
}

void pinwright_instance::give_up() noexcept {
  broken = true;
  try {
    throw;
  } catch (const Abandon&) {
  } catch (const std::exception& error) {
    record(PINWRIGHT_FATAL, "", 0, std::string{"C++ exception: "} + error.what());
  } catch (...) {
    record(PINWRIGHT_FATAL, "", 0, "C++ exception");
  }
}

uint64_t pinwright::scope_key(const char* scope) {
  if (current().starts_at_zero) return 0;
  uint64_t key = mix(current().seed + 1);
  for (; *scope; ++scope) key = mix(key + static_cast<unsigned char>(*scope));
  return key;
}

bool pinwright::add_counters(uint32_t* first, int count) {
  pinwright_instance& instance = current();
  for (uint32_t* counter = first; counter != first + count; ++counter) {
    *counter = 0;
    instance.counters.push_back(counter);
  }
  return instance.names_points;
}

const char* pinwright::numbered(const char* page) {
  pinwright_instance& instance = current();
  instance.numbered_page = page + ("@pinwright" + std::to_string(instance.points_named++));
  return instance.numbered_page.c_str();
}

bool pinwright::counts_toggles() { return current().armed && current().was_evaluated; }

void pinwright::count_toggles(Toggle* state, uint32_t* counters, uint64_t word, uint64_t fresh) {
  state->last = word;
  if (!counts_toggles()) return;
  state->wanted &= ~fresh;
  for (; fresh; fresh &= fresh - 1) counters[__builtin_ctzll(fresh)] = 1;
}

void pinwright::count_edges(Toggle* state, uint32_t* counters, uint64_t word, uint64_t fresh) {
  state->last = word;
  if (!counts_toggles()) return;
  for (; fresh; fresh &= fresh - 1) {
    const int bit = __builtin_ctzll(fresh);
    uint32_t* fall_and_rise = counters + 2 * bit;
    fall_and_rise[word >> bit & 1] = 1;
    state->wanted &= ~(uint64_t{fall_and_rise[0] && fall_and_rise[1]} << bit);
  }
}

void pinwright::did_not_settle() {
  vl_fatal("", 0, "", "did not converge");
  __builtin_unreachable();
}

int pinwright_printf(const char* format, ...) {
  pinwright_instance& instance = current();
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  const int length = std::max(0, std::vsnprintf(nullptr, 0, format, arguments));
  instance.last_print.resize(length);
  std::vsnprintf(&instance.last_print[0], length + 1, format, again);
  va_end(again);
  va_end(arguments);
  instance.output += instance.last_print;
  if (instance.output.size() > 2 * kOutputKept) {
    instance.output.erase(0, instance.output.size() - kOutputKept);
    instance.output_was_cut = true;
  }
  instance.bytes_printed += length;
  if (instance.bytes_printed > kMostOutput && !instance.broken) {
    instance.record(PINWRIGHT_FATAL, "", 0, "the design printed more than 256 MiB");
    throw Abandon{};
  }
  return length;
}

void vl_finish(const char* file, int line, const char*) {
  stop_and_go_on(PINWRIGHT_FINISH, file, line, "$finish");
}

// Assertions, `$error` and `$fatal` print a message and then come here, as `$stop` does.
void vl_stop(const char* file, int line, const char*) {
  pinwright_instance& instance = current();
  const std::string text = std::exchange(instance.last_print, {});
  if (!instance.armed) {
    const bool printed = contains(text, "%Error") || contains(text, "%Fatal");
    if (printed && instance.output.size() >= text.size()) {
      instance.output.resize(instance.output.size() - text.size());
    }
    return;
  }
  if (contains(text, "%Fatal")) return stop_and_go_on(PINWRIGHT_FATAL, file, line, text);
  if (!contains(text, "%Error")) return stop_and_go_on(PINWRIGHT_ERROR, file, line, "$stop");
  const bool assertion = contains(text, "' failed") || contains(text, "violated")
                         || contains(text, "synthesis ") || contains(text, "unique case");
  stop_and_go_on(assertion ? PINWRIGHT_ASSERTION : PINWRIGHT_ERROR, file, line, text);
}

void vl_stop_maybe(const char* file, int line, const char* hier, bool) { vl_stop(file, line, hier); }

void pinwright::stop_in_initial(const char* file, int line, const char* hier, bool) {
  const bool armed = std::exchange(current().armed, true);
  vl_stop(file, line, hier);
  current().armed = armed;
}

// Verilator's own errors, after which its code must not go on.
void vl_fatal(const char* file, int line, const char*, const char* message) {
  if (contains(message, "not converge")) {
    current().record(PINWRIGHT_NO_SETTLE, file, line,
                     "the design does not settle: look for a combinational loop");
  } else {
    current().record(PINWRIGHT_FATAL, file, line, message);
  }
  throw Abandon{};
}

void vl_warn(const char* file, int line, const char*, const char* message) {
  if (contains(message, "file not found")) {
    current().record(PINWRIGHT_FATAL, file, line, std::string{message} + ": " + file);
  } else {
    pinwright_printf("%%Warning: %s:%d: %s\n", file, line, message);
  }
}

void pinwright_memory_load(const char* name, uint64_t address, void* data, size_t length) {
  access_memory(name, address, data, length, false);
}

void pinwright_memory_store(const char* name, uint64_t address, const void* data, size_t length) {
  access_memory(name, address, const_cast<void*>(data), length, true);
}

unsigned long long pinwright_memory_read(const char* name, unsigned long long address, int bytes) {
  unsigned long long data = 0;
  if (fits_a_value(bytes)) pinwright_memory_load(name, address, &data, bytes);
  return data;
}

void pinwright_memory_write(const char* name, unsigned long long address, int bytes,
                            unsigned long long data) {
  if (fits_a_value(bytes)) pinwright_memory_store(name, address, &data, bytes);
}

void pinwright_register_reference(const char* name, pinwright_reference* function) {
  references().emplace_back(name, function);
}

namespace table {

pinwright_instance* create(uint64_t seed, int argc, const char** argv, pinwright_host host) {
  try {
    return pinwright::construct(seed, argc, argv, host);
  } catch (...) {
    return nullptr;
  }
}

void destroy(pinwright_instance* instance) {
  guarded(instance, [&] { instance->close_waves(); });
  delete instance;
}

void* signal(pinwright_instance* instance, uint32_t slot) { return instance->signal(slot); }

int feeds_logic(pinwright_instance* instance, uint32_t slot) { return instance->feeds_logic(slot); }

pinwright_status finish(pinwright_instance* instance) {
  if (!instance->broken) guarded(instance, [&] { instance->run_final_blocks(); });
  return instance->status;
}

void arm(pinwright_instance* instance, int armed) { instance->armed = armed; }

uint64_t next_event(pinwright_instance* instance) { return instance->next_event(); }

pinwright_stop take_stop(pinwright_instance* instance) {
  const pinwright_stop stop{instance->status, instance->stop_file.c_str(), instance->stop_line,
                            instance->stop_message.c_str()};
  if (!instance->broken) instance->status = PINWRIGHT_RUNNING;
  instance->stops = 0;
  return stop;
}

const char* take_output(pinwright_instance* instance, size_t* length) {
  instance->taken_output = std::exchange(instance->output, {});
  if (std::exchange(instance->output_was_cut, false)) {
    instance->taken_output.insert(0, "[earlier output dropped]\n");
  }
  *length = instance->taken_output.size();
  return instance->taken_output.data();
}

int open_waves(pinwright_instance* instance, const char* path) {
  bool done = false;
  return guarded(instance, [&] { done = instance->open_waves(path); }) && done;
}

int write_coverage(pinwright_instance* instance, const char* path) {
  bool done = false;
  return guarded(instance, [&] { done = instance->write_coverage(path); }) && done;
}

size_t copy_counts(pinwright_instance* instance, uint32_t* counts, size_t length, int store) {
  if (length != instance->counters.size()) return instance->counters.size();
  for (uint32_t* counter : instance->counters) {
    if (store) *counter = *counts;
    *counts++ = *counter;
  }
  return length;
}

void dump(pinwright_instance* instance, uint64_t time) {
  guarded(instance, [&] { instance->dump_waves(time); });
}

void close_waves(pinwright_instance* instance) {
  guarded(instance, [&] { instance->close_waves(); });
}

int find_reference(const char* name) {
  for (size_t index = 0; index < references().size(); ++index) {
    if (std::strcmp(references()[index].first, name) == 0) return index;
  }
  return -1;
}

int call_reference(pinwright_instance* instance, int index, const uint64_t* input,
                   size_t input_words, uint64_t* output, size_t output_words) {
  int result = 0;
  guarded(instance,
          [&] { result = references()[index].second(input, input_words, output, output_words); });
  return result;
}

}  // namespace table

// The only symbol that a model shows to its host.
extern "C" __attribute__((visibility("default"))) const pinwright_table pinwright_model = {
    PINWRIGHT_TABLE_VERSION,
    table::create,
    table::destroy,
    table::signal,
    table::feeds_logic,
    pinwright::eval,
    table::finish,
    table::arm,
    table::next_event,
    table::take_stop,
    table::take_output,
    table::open_waves,
    table::write_coverage,
    table::copy_counts,
    table::dump,
    table::close_waves,
    table::find_reference,
    table::call_reference,
};
