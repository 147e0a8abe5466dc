#pragma once

#include <memory>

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

/// The innermost frame that is not in HIP's headers or a launch stub, or else the innermost.
const Frame& users_frame(Stack& stack);

}  // namespace wavestep::engine
