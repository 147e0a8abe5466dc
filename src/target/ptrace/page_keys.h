#pragma once

#include <map>
#include <span>

#include "target/ptrace/proc_files.h"
#include "target/ptrace/traced_thread.h"

namespace wavestep::target {

/// What makes a page fault, from least to most.
enum class Guard { Nothing, Writes, Accesses };

struct GuardedRange {
  AddressRange range;
  Guard guard{};
};

/// Guards pages of a traced process with two memory protection keys (see pkeys(7)).
///
/// Unlike a page's protection, the rights to a key belong to a thread. So one thread can be let
/// through, for an instruction or for a system call that blocks all day, while the others run and
/// still fault. The program's own mprotect(2) leaves keys alone, and other processes ignore them.
class PageKeys {
 public:
  /// Says which pages are wanted; `apply` makes it so. True if that is a change.
  bool choose(std::span<const GuardedRange> ranges);
  bool wants_any(AddressRange range) const;
  bool empty() const { return guards_.empty(); }

  /// Tags the wanted pages that are mapped and no others, by calls that `thread` makes, and leaves
  /// it with all rights. False if some could not be tagged.
  bool apply(TracedThread& thread, ProcessMemory& memory);
  /// Takes the tags off `range` until the next `apply`.
  void untag(TracedThread& thread, ProcessMemory& memory, AddressRange range) const;

  /// Has `thread` fault on no more than `most`.
  void enforce(TracedThread& thread, Guard most) const;
  /// The guard that has raised a signal, if one has.
  Guard cause_of(const siginfo_t& signal) const;

 private:
  bool allocate(TracedThread& thread, ProcessMemory& memory);
  void free(TracedThread& thread, ProcessMemory& memory);
  bool tag(TracedThread& thread, ProcessMemory& memory, const Mapping& mapping) const;
  int key_for(Guard guard) const { return keys_[static_cast<size_t>(guard)]; }

  std::map<uint64_t, Guard> guards_;  ///< Each holds from its address up to the next one's.
  std::array<int, 3> keys_{};         ///< For each guard. Zero is every page's default.
};

}  // namespace wavestep::target
