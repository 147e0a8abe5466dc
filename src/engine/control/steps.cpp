#include "engine/control/steps.h"

#include "support/error.h"
#include "support/whole_wave_mode.h"

namespace wavestep::engine {
namespace {

int64_t depth_of(Stack& stack) { return stack.innermost().activation->depth(); }

/// The calls of a thread that are at most `depth` deep are the ones that count.
class RunTo final : public Controller {
 public:
  struct Goal {
    uint64_t address = 0;
    int64_t depth = 0;
    bool needs_lane = false;
  };

  explicit RunTo(std::vector<Goal> goals) : goals_(std::move(goals)) {}

  Verdict advance(Stack& stack) override {
    const bool has_moved = std::exchange(has_moved_, true);
    const Frame& frame = stack.innermost();
    std::vector<uint64_t> addresses;
    if (!frame.activation->thread().is_wave()) {
      // An exception can carry the thread past the goals, and every handler begins with this call.
      const auto catching =
          frame.activation->process().program().find_host_symbol("__cxa_begin_catch");
      if (is_caught_) return Finished{};
      is_caught_ =
          has_moved && catching == frame.pc() && is_outside_goals(stack.real_caller_of(frame));
      if (is_caught_) return return_from(stack, frame);
      if (catching) addresses.push_back(*catching);
    }
    for (const Goal& goal : goals_) {
      if (has_moved && goal.address == frame.pc() && depth_of(stack) <= goal.depth &&
          (!goal.needs_lane || stack.lane_is_active())) {
        return Finished{};
      }
      addresses.push_back(goal.address);
    }
    return Motion::to(std::move(addresses));
  }

 private:
  bool is_outside_goals(const Frame* handler) const {
    return handler != nullptr && std::ranges::all_of(goals_, [&](const Goal& goal) {
             return handler->activation->depth() <= goal.depth;
           });
  }

  std::vector<Goal> goals_;
  bool is_caught_ = false;
  bool has_moved_ = false;
};

std::optional<RunTo::Goal> way_out_of(Stack& stack, const Frame& frame) {
  const Frame* caller = stack.real_caller_of(frame);
  if (caller == nullptr) return std::nullopt;
  // Any depth less than the callee's will do: the caller's own may be a guess.
  return RunTo::Goal{caller->pc(), frame.activation->depth() - 1};
}

class StepInstruction final : public Controller {
 public:
  explicit StepInstruction(Calls calls) : calls_(calls) {}

  bool is_step() const override { return true; }
  Verdict advance(Stack& stack) override {
    if (std::exchange(has_moved_, true)) return Finished{};
    Activation& here = *stack.innermost().activation;
    if (calls_ == Calls::PassOver) {
      const auto instruction = here.process().instruction_at(here.pc(), here.thread());
      if (instruction && instruction->kind == symbols::Instruction::Kind::Call) {
        return std::make_unique<RunTo>(
            std::vector<RunTo::Goal>{{here.pc() + instruction->size, here.depth()}});
      }
    }
    return Motion::instruction();
  }

 private:
  Calls calls_;
  bool has_moved_ = false;
};

class LeaveInlined final : public Controller {
 public:
  explicit LeaveInlined(const Frame& frame)
      : body_(*frame.function->body),
        bias_(frame.image()->bias),
        depth_(frame.activation->depth()) {}

  Verdict advance(Stack& stack) override {
    if (depth_of(stack) > depth_) return return_from(stack, stack.innermost());
    for (const AddressRange& range : body_.ranges) {
      if (depth_of(stack) == depth_ && (range + bias_).contains(stack.innermost().pc())) {
        return Motion::through(range + bias_);
      }
    }
    return Finished{};
  }

 private:
  const symbols::Scope& body_;
  uint64_t bias_;
  int64_t depth_;
};

/// Spills run with every lane on for a few instructions, which is not the lane coming back.
class AwaitLane final : public Controller {
 public:
  Verdict advance(Stack& stack) override {
    if (!stack.lane_is_active()) {
      is_whole_wave_mode_ = false;
      return Motion::until_active(lane_bit(stack.innermost().activation->lane()));
    }
    is_whole_wave_mode_ = is_whole_wave_mode_ || follows_switch_to_all_lanes(stack.innermost());
    if (is_whole_wave_mode_) return Motion::instruction();
    return Finished{};
  }

 private:
  static bool follows_switch_to_all_lanes(const Frame& frame) {
    const auto word = frame.activation->process().read_global<uint32_t>(frame.pc() - 4);
    return enters_whole_wave_mode(word.value_or(0));
  }

  bool is_whole_wave_mode_ = false;
};

}  // namespace

std::unique_ptr<Controller> step_instruction(Calls calls) {
  return std::make_unique<StepInstruction>(calls);
}

std::unique_ptr<Controller> return_from(Stack& stack, const Frame& frame) {
  const std::optional<RunTo::Goal> goal = way_out_of(stack, frame);
  if (!goal) fail("Cannot find the caller of {}.", frame.name());
  return std::make_unique<RunTo>(std::vector{*goal});
}

std::unique_ptr<Controller> leave_frame(Stack& stack, const Frame& frame) {
  if (stack.at(frame.level + 1) == nullptr) {
    fail("\"finish\" not meaningful in the outermost frame.");
  }
  if (frame.is_inlined()) return std::make_unique<LeaveInlined>(frame);
  return return_from(stack, frame);
}

std::unique_ptr<Controller> run_to(Stack& stack, const Frame& frame,
                                   const std::vector<uint64_t>& addresses, Calls calls) {
  const int64_t depth = calls == Calls::Enter ? INT64_MAX : frame.activation->depth();
  std::vector<RunTo::Goal> goals;
  goals.reserve(addresses.size() + 1);
  for (const uint64_t address : addresses) goals.push_back({address, depth, true});
  if (const std::optional<RunTo::Goal> goal = way_out_of(stack, frame)) goals.push_back(*goal);
  return std::make_unique<RunTo>(std::move(goals));
}

std::unique_ptr<Controller> await_lane() { return std::make_unique<AwaitLane>(); }

}  // namespace wavestep::engine
