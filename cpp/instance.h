// The C++ side of the cxx bridge: one class that owns a running design, whichever it is.
#pragma once

#include <memory>

#include "pinwright_table.h"
#include "rust/cxx.h"

namespace pinwright {

struct Memories;
struct RawStop;
using Table = ::pinwright_table;
using Handle = ::pinwright_instance;

class Instance {
 public:
  Instance(const Table& table, Handle* handle) : table_{table}, handle_{handle} {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { table_.destroy(handle_); }

  // For `eval`, which Rust calls straight from the table.
  Handle* handle() const { return handle_; }
  uint8_t* signal(uint32_t slot) const { return static_cast<uint8_t*>(table_.signal(handle_, slot)); }
  bool feeds_logic(uint32_t slot) const { return table_.feeds_logic(handle_, slot); }
  void finish() const { table_.finish(handle_); }
  void arm(bool armed) const { table_.arm(handle_, armed); }
  uint64_t next_event() const { return table_.next_event(handle_); }
  size_t copy_counts(rust::Slice<uint32_t> counts, bool store) const {
    return table_.copy_counts(handle_, counts.data(), counts.size(), store);
  }
  void dump(uint64_t time) const { table_.dump(handle_, time); }
  void close_waves() const { table_.close_waves(handle_); }

  RawStop take_stop() const;
  rust::String take_output() const;
  bool open_waves(rust::Slice<const uint8_t> path) const;
  bool write_coverage(rust::Slice<const uint8_t> path) const;
  int32_t find_reference(rust::Str name) const;
  bool call_reference(int32_t index, rust::Slice<const uint64_t> input,
                      rust::Slice<uint64_t> output) const;

 private:
  const Table& table_;
  Handle* const handle_;
};

// Null if the design cannot be constructed. `table` and `memories` must outlive the result.
std::unique_ptr<Instance> create(const Table& table, uint64_t seed,
                                 rust::Slice<const rust::String> plusargs,
                                 const Memories& memories);

}  // namespace pinwright
