#include "engine/inspect/view.h"

#include "engine/program/hip_headers.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

bool is_hips(const Frame& frame) {
  if (frame.image() != nullptr && frame.image()->is_shim()) return true;
  if (frame.function != nullptr) return belongs_to_hip(*frame.function);
  const auto* symbol = frame.image() != nullptr ? frame.image()->symbol_at(frame.pc()) : nullptr;
  return symbol != nullptr && belongs_to_hip(*symbol);
}

}  // namespace

View::View(const Surroundings& surroundings)
    : context_(std::make_unique<ExpressionContext>(surroundings)) {}

View::View(const Surroundings& surroundings, const KnownThread& thread, size_t level)
    : stack_(std::make_unique<Stack>(*surroundings.process, thread, thread.lane, thread.entered)),
      frame_(stack_->at(level)) {
  if (frame_ == nullptr) fail("No frame at level {}.", level);
  context_ = std::make_unique<ExpressionContext>(surroundings, *stack_, *frame_);
}

View::View(const Surroundings& surroundings, const Image* image, const symbols::CodeSite& site)
    : context_(std::make_unique<ExpressionContext>(surroundings, image, site)) {}

void View::move_to(const Frame& frame, const symbols::Scope* scope,
                   const Surroundings& surroundings) {
  frame_ = &frame;
  context_ = std::make_unique<ExpressionContext>(surroundings, *stack_, frame);
  context_->look_from(scope);
}

const Frame& users_frame(Stack& stack) {
  for (size_t level = 0; const Frame* frame = stack.at(level); ++level) {
    if (!is_hips(*frame)) return *frame;
  }
  return stack.innermost();
}

}  // namespace wavestep::engine
