#pragma once

#include "engine/control/run_control.h"
#include "engine/inspect/view.h"

namespace wavestep::engine {

/// The thread, lane and frame that commands are about.
class Focus {
 public:
  Focus(const Surroundings& surroundings, const RunControl& control, const Thread& thread);

  /// Stays as it was when the thread exits.
  const KnownThread& thread() const { return thread_; }
  size_t level() const { return level_; }
  bool is_alive() const { return process_.is_alive(thread_); }
  bool is_running() const { return control_.is_running(thread_); }
  /// Throws if the thread has exited or is running.
  View view() const;

  // Each of the first two selects the innermost frame.
  void select_thread(const Thread& thread);
  void select_lane(unsigned lane);
  /// Counts the inlined calls that begin at the thread's next instruction as made.
  void enter_inlined_calls();
  void select_level(size_t level) { level_ = level; }
  /// HIP's blockIdx and threadIdx, in the focused dispatch or else the only one that has them.
  void select_work_item(const target::Dim3& block, const target::Dim3& item);

  /// Goes to the thread of a stop, or with `moves` false only notes where that thread is.
  /// A wave keeps its lane if that is among those that caused the stop, and otherwise takes the
  /// lowest.
  void follow(const Stop& stop, bool moves);

 private:
  const Surroundings& surroundings_;
  const RunControl& control_;
  Process& process_;
  KnownThread thread_;
  size_t level_ = 0;
};

/// The level of the frame in which a stop is shown. A watchpoint that is hit inside `atomicAdd` is
/// about the line that called it.
size_t level_of(const Stop& stop, Stack& stack);

}  // namespace wavestep::engine
