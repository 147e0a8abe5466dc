#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>

#include "vgpu/isa/arch.h"
#include "vgpu/isa/surroundings.h"

namespace wavestep::vgpu {

struct Instruction;

/// The code of one address space, and its breakpoints, which leave memory alone. Any thread may
/// call anything at any time.
///
/// Each interpreter keeps its own translation. It looks for changes when it starts a run, and every
/// few thousand instructions.
class CodeCache {
 public:
  struct State {
    uint64_t changes = 0;  ///< Of any kind.
    uint64_t invalidations = 0;
    std::set<uint64_t> breakpoints;
  };

  CodeCache(const Arch& arch, GlobalMemory& memory) : arch_(arch), memory_(memory) {}

  /// Call when code may have changed.
  void invalidate();

  /// The address need not be mapped yet. Not counted: one removal undoes all insertions.
  void insert_breakpoint(uint64_t address);
  void remove_breakpoint(uint64_t address);

  // A debugger that edits code in memory would hide a flawed join from `repair_join`.

  /// While memory has `trap` at the address, it stands for `original`.
  void note_trap(uint64_t address, uint32_t trap, uint32_t original);
  /// The instruction at `copy` stands for the one at `original`.
  void note_copy(uint64_t copy, uint64_t original);
  void forget_edits();

  // For the interpreter.

  uint64_t changes() const { return changes_.load(std::memory_order_acquire); }
  State state();
  /// Nothing if the address is not mapped.
  std::optional<Instruction> decode_at(uint64_t address) const;

 private:
  struct Trap {
    uint32_t word = 0;
    uint32_t original = 0;
  };

  const Arch& arch_;
  GlobalMemory& memory_;
  std::atomic<uint64_t> changes_ = 0;

  std::mutex mutex_;
  uint64_t invalidations_ = 0;
  std::set<uint64_t> breakpoints_;

  mutable std::shared_mutex edits_mutex_;
  std::map<uint64_t, Trap> traps_;
  std::map<uint64_t, uint64_t> copies_;
};

}  // namespace wavestep::vgpu
