#pragma once

#include "target/ptrace/debug_registers.h"
#include "target/ptrace/page_tracker.h"

namespace wavestep::target {

/// The watches of one process: in debug registers as far as those reach, and beyond that on the
/// pages of a tracker.
class HostWatches {
 public:
  /// All of `threads` are halted.
  std::vector<HostWatchGap> set(std::span<const HostWatch> watches, TracedThreads& threads,
                                ProcessMemory& memory, bool may_tag_pages);

  PageTracker& pages() { return pages_; }
  const DebugRegisters& registers() const { return registers_; }

  /// Passes a fault of the tracker's, as `PageTracker::let_through` does. True if that is complete.
  bool let_through(TracedThread& thread, ProcessMemory& memory, const siginfo_t& fault,
                   std::vector<HostWatchHit>& hits);
  std::vector<HostWatchHit> leave_system_call(TracedThread& thread, const ProcessMemory& memory);

 private:
  void add_hits(std::span<const Touch> touches, std::vector<HostWatchHit>& hits) const;

  std::vector<HostWatch> watches_;  ///< In the order of their addresses.
  DebugRegisters registers_;
  PageTracker pages_;
};

}  // namespace wavestep::target
