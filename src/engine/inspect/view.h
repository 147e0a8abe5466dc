#pragma once

#include <memory>

#include "engine/inspect/expression_context.h"

namespace wavestep::engine {

/// A frame with all that keeps it and its values alive. Valid until the program moves.
class View {
 public:
  /// Without a frame.
  explicit View(const Surroundings& surroundings);
  /// Without a frame, but with the names of a place in the code.
  View(const Surroundings& surroundings, const Image* image, const symbols::CodeSite& site);
  /// Throws if the stack has no such level.
  View(const Surroundings& surroundings, const KnownThread& thread, size_t level = 0);

  /// Goes to another frame of the stack, and looks names up from `scope`, which is its own or one
  /// around that.
  void move_to(const Frame& frame, const symbols::Scope* scope, const Surroundings& surroundings);

  bool has_frame() const { return frame_ != nullptr; }
  Stack& stack() const { return *stack_; }
  const Frame& frame() const { return *frame_; }
  ExpressionContext& context() const { return *context_; }

 private:
  std::unique_ptr<Stack> stack_;
  const Frame* frame_ = nullptr;
  std::unique_ptr<ExpressionContext> context_;
};

/// The innermost frame that is not in HIP's headers or a launch stub, or else the innermost.
const Frame& users_frame(Stack& stack);

}  // namespace wavestep::engine
