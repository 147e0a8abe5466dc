#pragma once

#include "engine/inspect/view.h"
#include "engine/watch/sample.h"
#include "engine/watch/watch_context.h"
#include "values/expression.h"

namespace wavestep::engine {

/// A watched expression: its last value, the memory that this depends on, and how long it lives.
///
/// One that names a frame's variables ends with the frame, as in GDB. But if the frame is a wave's
/// and the object outlives it, as `data[id]` does, the watchpoint stays with that object. One on
/// private or local memory ends with the wave or the workgroup.
class Watchpoint {
 public:
  /// With `by_location`, the expression is evaluated once, and the place that it names is watched.
  /// Throws if there is nothing to watch.
  Watchpoint(const Surroundings& surroundings, const View& view, std::string_view text,
             bool by_location);

  /// Throws if it makes no sense. Locals can be named only from the frame where the watch began.
  void set_condition(std::string_view text, const View& view);
  bool condition_holds(ExpressionContext* accessor);

  const Sample& sample() const { return sample_; }
  /// Evaluates it anew, and gives the sample that this replaces.
  Sample resample();
  /// Puts that sample back, so that the change is seen again.
  void restore(Sample earlier) { sample_ = std::move(earlier); }
  /// Code has been loaded or unloaded, so a global may have come, moved or gone.
  void follow_code();
  const std::vector<WatchInput>& inputs() const { return inputs_; }
  /// Whose private and local memory the inputs are.
  const Thread& owner() const { return owner_; }
  unsigned lane() const { return lane_; }
  /// Whether it is about one place, whatever its expression has come to since.
  bool is_pinned() const { return is_pinned_; }
  /// What is not covered, in a sentence.
  std::optional<std::string> caveat() const;

  /// A value in registers has no address to watch, so its thread has to be single-stepped.
  bool needs_every_step() const { return needs_every_step_; }
  /// The owner has taken such a step.
  void read_registers();

  /// Where the frame that it depends on returns to, if it does.
  std::optional<uint64_t> return_address() const;
  /// Whether the owner, which is halted, has left that frame.
  bool has_left_frame() const;
  /// Whether that frame is on the owner's stack. In the past it may be yet to come.
  bool is_in_scope() const;
  /// Each gives whether there is still something to watch.
  bool survive_frame();
  bool survive_owner();
  bool survive_process();

 private:
  bool names_a_member() const;
  const Frame* find_home(Stack& stack) const;
  WatchContext context() { return {*surroundings_, bindings_, owner_, lane_}; }
  void evaluate(WatchContext& context);
  void pin();
  bool uses(AddressSpace space) const;
  bool uses_private_memory() const;
  bool depends_on_owner() const;

  const Surroundings* surroundings_;
  values::Expression expression_;
  std::optional<values::Expression> condition_;
  Bindings bindings_;
  bool needs_every_step_ = false;

  Thread owner_ = Thread::of_host(-1);
  unsigned lane_ = 0;
  int64_t depth_ = 0;
  const symbols::Function* function_ = nullptr;
  std::optional<uint64_t> return_address_;

  /// The object in memory that it stood for last.
  std::optional<values::Value> subject_;
  bool is_pinned_ = false;  ///< To `subject_`, whatever the expression comes to.
  Sample sample_;
  bool has_seen_process_ = surroundings_->process != nullptr;  ///< The sample is of this process.
  std::vector<WatchInput> inputs_;
};

}  // namespace wavestep::engine
