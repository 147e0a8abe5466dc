#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "vgpu/isa/arch.h"
#include "vgpu/isa/surroundings.h"

namespace wavestep::vgpu {

struct Slot;

/// The decoded code of one address space, and its breakpoints. Any thread may call anything at
/// any time.
///
/// Code is decoded a page at a time, at every dword, so that the next instruction is found by
/// pointer arithmetic. Decoded pages make up a *generation*, which only grows. Invalidation starts
/// a new one; the old one lives until the last interpreter has let go of it. A breakpoint replaces
/// the handler of a decoded instruction and leaves memory alone.
class CodeCache {
 public:
  struct Generation;
  static constexpr uint64_t kPageSize = 1024;

  CodeCache(const Arch& arch, GlobalMemory& memory);

  /// Call when code may have changed. Runs that start afterwards see the new code.
  void invalidate();

  /// The address need not be mapped yet. Not counted: one removal undoes all insertions.
  void insert_breakpoint(uint64_t address);
  void remove_breakpoint(uint64_t address);

  // For the interpreter.

  uint64_t invalidations() const { return invalidations_.load(std::memory_order_acquire); }
  std::shared_ptr<Generation> current();
  /// The first slot of the page that starts at `address`. Null if it is not mapped.
  const Slot* page(Generation& generation, uint64_t address);

 private:
  void mark_breakpoint(uint64_t address, bool present);

  const Arch& arch_;
  GlobalMemory& memory_;
  std::atomic<uint64_t> invalidations_ = 0;

  std::mutex mutex_;
  std::shared_ptr<Generation> current_;
  std::vector<std::weak_ptr<Generation>> generations_;
  std::set<uint64_t> breakpoints_;
};

}  // namespace wavestep::vgpu
