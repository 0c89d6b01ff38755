#include "instance.h"

#include <string>
#include <vector>

#include "pinwright/src/sim/ffi.rs.h"

namespace pinwright {
namespace {

std::string terminated(rust::Slice<const uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

int access_memory(const void* memories, const char* name, uint64_t address, uint8_t* data,
                  size_t length, int write) {
  const rust::Slice<const uint8_t> bytes{reinterpret_cast<const uint8_t*>(name),
                                         std::char_traits<char>::length(name)};
  return static_cast<const Memories*>(memories)->access(bytes, address, {data, length}, write);
}

}  // namespace

std::unique_ptr<Instance> create(const Table& table, uint64_t seed,
                                 rust::Slice<const rust::String> plusargs,
                                 const Memories& memories) {
  const std::vector<std::string> arguments(plusargs.begin(), plusargs.end());
  std::vector<const char*> argv{"pinwright"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  Handle* handle = table.create(seed, argv.size(), argv.data(), {&memories, access_memory});
  return handle ? std::make_unique<Instance>(table, handle) : nullptr;
}

RawStop Instance::take_stop() const {
  const pinwright_stop stop = table_.take_stop(handle_);
  return {stop.status, rust::String::lossy(stop.file), stop.line, rust::String::lossy(stop.message)};
}

rust::String Instance::take_output() const {
  size_t length = 0;
  const char* text = table_.take_output(handle_, &length);
  return rust::String::lossy(text, length);
}

bool Instance::open_waves(rust::Slice<const uint8_t> path) const {
  return table_.open_waves(handle_, terminated(path).c_str());
}

bool Instance::write_coverage(rust::Slice<const uint8_t> path) const {
  return table_.write_coverage(handle_, terminated(path).c_str());
}

int32_t Instance::find_reference(rust::Str name) const {
  return table_.find_reference(std::string{name}.c_str());
}

bool Instance::call_reference(int32_t index, rust::Slice<const uint64_t> input,
                              rust::Slice<uint64_t> output) const {
  return table_.call_reference(handle_, index, input.data(), input.size(), output.data(),
                               output.size());
}

}  // namespace pinwright
