#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <unordered_set>

#include "support/address.h"
#include "support/bytes.h"
#include "support/unique_fd.h"

namespace wavestep::target {

constexpr uint64_t kPageSize = 4096;
constexpr uint16_t kSystemCallInstruction = 0x050f;
constexpr AddressRange kEverywhere{0, ~uint64_t{0}};

inline bool overlap(AddressRange one, AddressRange other) {
  return std::max(one.begin, other.begin) < std::min(one.end, other.end);
}

/// A traced process's memory, with the `int3` traps that are planted in it and hidden from readers.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t process);

  /// Reads go through one thread, at first the main one, and it has to be alive.
  void read_through(pid_t thread) { thread_ = thread; }
  size_t read(uint64_t address, ByteSpan out) const;
  size_t write(uint64_t address, ByteView data);

  /// Counted: a trap stays until everybody who planted it has removed it.
  void plant(uint64_t address);
  void remove(uint64_t address);
  void forget(AddressRange range);

  bool has_trap(uint64_t address) const { return traps_.contains(address); }
  /// Whether an `int3` that was hit here was one of ours, removed since.
  bool had_trap(uint64_t address) const;

  /// Shows the process the real instructions in `range`, even under new traps, until `replant`.
  void lift(AddressRange range);
  void replant();
  /// Takes the traps out of a forked child's copy of the memory.
  void clean_copy(pid_t child) const;

  /// Some `syscall` instruction that a thread can be sent to while the others run.
  std::optional<uint64_t> system_call_site();

 private:
  struct Trap {
    std::byte original{};
    unsigned users = 0;
  };

  pid_t thread_;
  UniqueFd file_;
  std::map<uint64_t, Trap> traps_;
  std::unordered_set<uint64_t> removed_;
  AddressRange lifted_;
  std::optional<uint64_t> system_call_site_;
};

}  // namespace wavestep::target
