#pragma once

#include <memory>

#include "engine/control/stop.h"
#include "engine/inspect/expression_context.h"

namespace wavestep::engine {

/// A frame with all that keeps it and its values alive. Valid until the program moves.
class View {
 public:
  /// Without a frame.
  explicit View(const Surroundings& surroundings);
  /// Throws if the stack has no such level.
  View(const Surroundings& surroundings, const KnownThread& thread, size_t level = 0);

  bool has_frame() const { return frame_ != nullptr; }
  Stack& stack() const { return *stack_; }
  const Frame& frame() const { return *frame_; }
  ExpressionContext& context() const { return *context_; }

 private:
  std::unique_ptr<Stack> stack_;
  const Frame* frame_ = nullptr;
  std::unique_ptr<ExpressionContext> context_;
};

/// The thread, lane and frame that commands are about.
class Focus {
 public:
  explicit Focus(const Surroundings& surroundings, const Thread& thread);

  /// Stays as it was when the thread exits.
  const KnownThread& thread() const { return thread_; }
  size_t level() const { return level_; }
  bool is_alive() const { return process_.is_alive(thread_); }
  /// Throws if the thread has exited.
  View view() const;

  // Each of the first two selects the innermost frame.
  void select_thread(const Thread& thread);
  void select_lane(unsigned lane);
  void select_level(size_t level) { level_ = level; }
  /// HIP's blockIdx and threadIdx, in the focused dispatch or else the only one that has them.
  void select_work_item(const target::Dim3& block, const target::Dim3& item);

  /// Keeps the lane if it is among those that caused the stop, and otherwise takes the lowest.
  void follow(const Stop& stop);

 private:
  const Surroundings& surroundings_;
  Process& process_;
  KnownThread thread_;
  size_t level_ = 0;
};

}  // namespace wavestep::engine
