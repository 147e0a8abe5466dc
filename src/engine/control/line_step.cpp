// `step`, `next` and `until`.

#include "engine/control/steps.h"
#include "engine/program/hip_headers.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::Function;

/// Where to stop in the function that a call has just reached, looking through a PLT stub.
std::optional<uint64_t> first_statement(const Frame& callee) {
  const Program& program = callee.activation->process().program();
  uint64_t entry = callee.pc();
  if (const auto* symbol = callee.image() != nullptr ? callee.image()->symbol_at(entry) : nullptr;
      symbol != nullptr && symbol->kind == symbols::ElfSymbol::Kind::PltStub) {
    const std::string_view name = symbol->linkage_name;
    entry = program.find_host_symbol(name.substr(0, name.rfind('@'))).value_or(0);
  }
  const Image* image = program.image_at(entry);
  if (image == nullptr || image->is_shim() || !is_worth_entering(image->function_at(entry)))
    return std::nullopt;
  const uint64_t address = image->module->skip_prologue(entry - image->bias) + image->bias;
  return image->line_at(address) ? std::optional(address) : std::nullopt;
}

class LineStep final : public Controller {
 public:
  LineStep(Calls calls, bool only_forward) : calls_(calls), only_forward_(only_forward) {}

  bool is_step() const override { return true; }
  Verdict advance(Stack& stack) override {
    const Frame& frame = stack.innermost();
    const int64_t depth = frame.activation->depth();
    if (!std::exchange(has_started_, true)) return start(stack);

    if (!stack.lane_is_active()) return await_lane();
    if (depth > depth_) return on_call(stack);
    entering_ = false;
    if (depth < depth_) {
      if (!line_at(frame) && !frame.activation->thread().is_wave()) return Finished{};
      adopt(stack);
      source_ = {};
    }
    // A tail call, or a wave's return to library code.
    if (!line_at(frame)) return leave_code_without_lines(stack);
    return on_line(stack);
  }

 private:
  static std::optional<symbols::LineEntry> line_at(const Frame& frame) {
    return frame.image() != nullptr ? frame.image()->line_at(frame.pc()) : std::nullopt;
  }

  Verdict start(Stack& stack) {
    const Frame& frame = stack.innermost();
    depth_ = frame.activation->depth();
    function_ = frame.function;
    source_ = frame.source;
    if (!stack.lane_is_active()) return await_lane();
    if (may_enter(stack.call_ahead())) return Finished{stack.call_ahead()};
    const std::optional<symbols::LineEntry> line = line_at(frame);
    if (!line) return leave_code_without_lines(stack);
    if (only_forward_ && function_ != nullptr) {
      behind_ = {function_->outermost()->entry + frame.image()->bias, line->range.end};
    }
    return Motion::through(line->range);
  }

  static Verdict leave_code_without_lines(Stack& stack) {
    const Frame& frame = stack.innermost();
    if (stack.real_caller_of(frame) != nullptr) return return_from(stack, frame);
    if (frame.activation->thread().is_wave()) return Motion::through({0, ~uint64_t{0}});
    fail("Cannot find bounds of current function");
  }

  Verdict on_call(Stack& stack) {
    const Frame& callee = stack.innermost();
    if (entering_) return Finished{};
    const auto statement = calls_ == Calls::Enter ? first_statement(callee) : std::nullopt;
    if (!statement) return return_from(stack, callee);
    if (*statement == callee.pc()) return Finished{};
    entering_ = true;
    return run_to(stack, callee, {*statement}, Calls::Enter);
  }

  /// After a return, the step goes on in the caller: the frame that made the call.
  void adopt(Stack& stack) {
    depth_ = stack.innermost().activation->depth();
    const Frame* frame = &stack.innermost();
    while (frame->is_inlined() && !is_worth_entering(frame->function)) {
      frame = stack.at(frame->level + 1);
    }
    function_ = frame->function;
  }

  bool may_enter(const Function* inlined) const {
    return calls_ == Calls::Enter && is_worth_entering(inlined);
  }

  bool is_home(const Function* function) const { return is_within(function_, function); }

  Verdict on_line(Stack& stack) {
    const Frame& frame = stack.innermost();
    const symbols::LineEntry line = *line_at(frame);
    Motion onward = Motion::through(line.range);
    const bool in_other_call =
        frame.is_inlined() && !is_home(frame.function) && !may_enter(frame.function);
    if (frame.source.line == 0 || in_other_call || behind_.contains(frame.pc())) return onward;

    const Function* ahead = stack.call_ahead();
    // Scheduling cuts inlined calls into pieces, and coming back to one is no new call.
    if (ahead != nullptr && is_home(ahead)) {
      return line.is_statement && line.source != source_ && line.source.line != 0
                 ? Verdict(Finished{ahead})
                 : Verdict(onward);
    }
    const bool is_new_line = frame.source != source_;
    const bool starts_call = ahead != nullptr && ahead->entry + frame.image()->bias == frame.pc();
    if (is_new_line && (line.is_statement || starts_call)) return Finished{};
    if (!is_new_line && may_enter(ahead)) return Finished{ahead};

    // Having jumped into the middle of a line, finish that line. But a wave jumps to code that
    // handles its lane masks, which has no line and only happens to lie there.
    const bool is_wave = frame.activation->thread().is_wave();
    if (is_new_line && frame.pc() != line.range.begin && !is_wave) source_ = frame.source;
    // A statement may follow that code.
    return is_new_line && is_wave && line.is_borrowed ? Motion::instruction() : onward;
  }

  Calls calls_;
  bool only_forward_;
  bool has_started_ = false;
  bool entering_ = false;
  // The frame and line that are being stepped.
  int64_t depth_ = 0;
  const Function* function_ = nullptr;
  symbols::SourceLine source_;
  AddressRange behind_;
};

}  // namespace

bool is_worth_entering(const Function* function) {
  return function != nullptr && !belongs_to_hip(*function);
}

bool is_within(const Function* inner, const Function* outer) {
  while (inner != nullptr && inner != outer) inner = inner->caller;
  return inner != nullptr;
}

std::unique_ptr<Controller> step_line(Calls calls) {
  return std::make_unique<LineStep>(calls, false);
}

std::unique_ptr<Controller> step_line_forward() {
  return std::make_unique<LineStep>(Calls::PassOver, true);
}

}  // namespace wavestep::engine
