#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "target/ptrace/process_memory.h"

namespace wavestep::target {

/// A copy of one instruction, followed by a jump back to the instruction after the original.
struct Detour {
  uint64_t original = 0;
  uint64_t copy = 0;
  size_t size = 0;
};

/// Lets a thread pass a breakpoint without the trap ever being lifted. The other threads can keep
/// running, and there is no second stop, which halves the cost of a false condition.
class Detours {
 public:
  /// Maps executable memory in the process, near `hint` if it can.
  using MapCode = std::function<std::optional<uint64_t>(uint64_t hint, size_t size)>;

  /// Nothing if the instruction has to be executed where it is.
  std::optional<Detour> around(uint64_t address, ProcessMemory& memory, const MapCode& map_code);

  /// The code in `range` has changed. Its old copies stay, since a thread may be inside one.
  void forget(AddressRange range);

 private:
  std::optional<Detour> build(uint64_t address, ProcessMemory& memory, const MapCode& map_code);

  std::map<uint64_t, std::optional<Detour>> built_;
  /// Free room for each gigabyte of addresses, so that pc-relative operands stay in reach.
  std::unordered_map<uint64_t, AddressRange> room_;
};

}  // namespace wavestep::target
