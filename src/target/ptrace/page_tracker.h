#pragma once

#include <sys/ptrace.h>

#include "target/ptrace/page_keys.h"
#include "target/ptrace/system_call_effects.h"
#include "target/ptrace/x86_relocation.h"

namespace wavestep::target {

/// Sees every access of a process to chosen pages, and changes nothing that the program can see.
///
/// An instruction that faults is stepped with the guard down. The kernel must never meet a guard,
/// so a thread also goes unguarded through each system call and into each signal handler; what a
/// call has touched is told from its arguments. While the tracker is active its owner therefore
/// stops threads at those places, and calls `prepare` before any thread executes anything.
class PageTracker {
 public:
  void track(std::span<const GuardedRange> ranges) { is_stale_ |= keys_.choose(ranges); }
  bool is_active() const { return !keys_.empty(); }
  /// Whether the next `prepare` will tag pages, for which no thread may be moving.
  bool is_stale() const { return is_stale_; }
  /// Whether all pages could be tagged.
  bool is_whole() const { return is_whole_; }

  void prepare(TracedThread& thread, ProcessMemory& memory);
  void forget(pid_t thread) { threads_.erase(thread); }
  /// Undoes everything in the child that `parent` has just forked.
  void clean_copy(pid_t parent, TracedThread& child) const;

  bool has_caused(const siginfo_t& signal) const {
    return keys_.cause_of(signal) != Guard::Nothing;
  }
  struct Passage {
    std::vector<Touch> touches;  ///< Of most instructions only the first byte is known.
    bool is_complete = false;    ///< If not, the thread has stopped for another signal, or died.
  };
  /// Executes the instruction that has faulted.
  Passage let_through(TracedThread& thread, ProcessMemory& memory, const siginfo_t& fault);

  /// Afterwards the thread is moving, or else its call is over.
  void enter_system_call(TracedThread& thread, ProcessMemory& memory);
  std::vector<Touch> leave_system_call(TracedThread& thread, const ProcessMemory& memory);
  /// Delivers a signal to a thread, which stops again at the first instruction of the handler.
  void enter_handler(TracedThread& thread, int signal);

 private:
  /// The kernel's `struct sigaction`.
  struct SignalAction {
    uint64_t handler = 0;
    uint64_t flags = 0;
    uint64_t restorer = 0;
    uint64_t mask = 0;
  };

  struct ThreadState {
    uint64_t blocked_signals = 0;
    std::optional<__ptrace_rseq_configuration> suspended_rseq;
  };

  void adjust_rseq(TracedThread& thread, ProcessMemory& memory);
  void undo_forced_signal(TracedThread& thread, ProcessMemory& memory);
  Passage pass_string(TracedThread& thread, ProcessMemory& memory, const StringInstruction& string);

  PageKeys keys_;
  bool is_stale_ = false;
  bool is_whole_ = true;
  uint64_t heap_end_ = 0;
  std::optional<SignalAction> fault_action_;
  std::map<pid_t, ThreadState> threads_;
};

}  // namespace wavestep::target
