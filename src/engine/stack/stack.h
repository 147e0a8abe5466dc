#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/stack/activation.h"

namespace wavestep::engine {

/// One line of a backtrace: a real call or an inlined one.
struct Frame {
  Activation* activation = nullptr;
  size_t level = 0;
  const symbols::Function* function = nullptr;  ///< Null without debug information.
  const symbols::Scope* scope = nullptr;
  symbols::SourceLine source;
  /// The pc alone says more than the line does, so it is worth showing.
  bool is_mid_line = true;

  uint64_t pc() const { return activation->pc(); }
  const Image* image() const { return activation->image(); }
  bool is_inlined() const { return function != nullptr && function->is_inlined(); }
  /// "??" if nothing is known.
  std::string name() const;
};

/// Whether it is an inlined call that begins at a file address, and so is not yet made: see
/// `Stack`.
bool is_call_ahead(const symbols::Function& function, uint64_t pc,
                   const symbols::Function* entered);

/// The frames of one lane of a halted thread, unwound as far as they are asked for. Valid until the
/// thread moves or code is loaded. Calls that pass through the shim are shown as if it were not
/// there.
///
/// At the first instruction of an inlined call, the call counts as not yet made, so that `next` can
/// pass over it. `entered` names an inlined function that counts as entered all the same.
class Stack {
 public:
  Stack(Process& process, const Thread& thread, unsigned lane,
        const symbols::Function* entered = nullptr);

  const Frame& innermost() const { return frames_.front(); }
  /// Null past the outermost, which is `main` on the main thread and the kernel on a wave.
  const Frame* at(size_t level);
  /// The first frame outside the real call that `frame` belongs to, even past `main`.
  const Frame* real_caller_of(const Frame& frame);
  /// Why the frames end early, once `at` has found that they do.
  const std::string& problem() const { return activations_.back()->problem(); }

  /// The outermost inlined call that begins at the pc and has not been entered.
  const symbols::Function* call_ahead() const { return call_ahead_; }
  bool lane_is_active() const { return activations_.front()->lane_is_active(); }

 private:
  const Frame* unwind_to(size_t level);
  void add_frames(std::unique_ptr<Activation> activation, const symbols::Function* entered);

  std::vector<std::unique_ptr<Activation>> activations_;
  std::deque<Frame> frames_;
  const symbols::Function* call_ahead_ = nullptr;
  std::optional<size_t> level_of_main_;
  bool is_complete_ = false;
};

}  // namespace wavestep::engine
