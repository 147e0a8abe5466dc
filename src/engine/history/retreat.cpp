#include "engine/history/retreat.h"

#include <unordered_map>

#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::Function;
using target::Footprint;

/// As in `Footprint::depth`.
unsigned depth_of(Stack& stack, const Frame& frame) {
  const Thread& thread = frame.activation->thread();
  target::CallHistory* const history = frame.activation->process().gpu().call_history();
  if (!thread.is_wave() || history == nullptr) return 0;
  unsigned depth = history->calls(thread.wave.id).size();
  for (const Frame* inner = &stack.innermost(); inner->activation != frame.activation && depth != 0;
       inner = stack.real_caller_of(*inner)) {
    --depth;
  }
  return depth;
}

/// To the last instruction that was less than `depth` calls deep.
class ToShallower final : public Retreat {
 public:
  explicit ToShallower(unsigned depth) : depth_(depth) {}

  std::optional<Landing> consider(const Footprint& footprint) override {
    return footprint.depth < depth_ ? std::optional(Landing{footprint.moment}) : std::nullopt;
  }

 private:
  unsigned depth_;
};

/// To the first instruction of an inlined call, where it counts as not yet made.
class ToInlinedCall final : public Retreat {
 public:
  ToInlinedCall(const Frame& frame, unsigned depth)
      : function_(*frame.function),
        bias_(frame.image()->bias),
        depth_(depth),
        stays_(frame.pc() - bias_ == function_.entry) {}

  bool stays() const override { return stays_; }
  std::optional<Landing> best_so_far() const override { return earliest_; }
  std::optional<Landing> consider(const Footprint& footprint) override {
    if (footprint.depth < depth_) return earliest_.value_or(Landing{footprint.moment});
    const uint64_t pc = footprint.pc - bias_;
    if (footprint.depth > depth_ || !function_.body->contains(pc)) return std::nullopt;
    earliest_ = {footprint.moment};
    return pc == function_.entry ? earliest_ : std::nullopt;
  }

 private:
  const Function& function_;
  uint64_t bias_;
  unsigned depth_;
  bool stays_;
  std::optional<Landing> earliest_;
};

/// Lands where a step forward would have stopped: at the first statement of the line that the lane
/// was on last. Only an earlier line shows which that is.
class LineStepBack final : public Retreat {
 public:
  LineStepBack(Stack& stack, Calls calls)
      : program_(stack.innermost().activation->process().program()),
        calls_(calls),
        lane_(stack.innermost().activation->lane()),
        home_(stack.innermost().function),
        depth_(depth_of(stack, stack.innermost())) {}

  std::optional<Landing> best_so_far() const override { return landing_; }

  std::optional<Landing> consider(const Footprint& footprint) override {
    if (!has_lane(footprint.active_lanes, lane_)) return std::nullopt;
    if (footprint.depth > depth_ && calls_ == Calls::PassOver) return std::nullopt;
    if (footprint.depth < depth_) {
      if (landing_) return landing_;
      go_on_in_caller(footprint);
    }
    const std::optional<Spot>& spot = spot_at(footprint.pc);
    if (!spot || (footprint.depth > depth_ && !is_worth_entering(spot->function))) {
      return std::nullopt;
    }

    const Line line{spot->function, spot->source, footprint.depth};
    if (line != line_) {
      // As in GDB, the end of a call comes before the start of the line that made it.
      const bool is_in_callee = line.depth > line_.depth;
      if (landing_ && is_in_callee && has_passed_other_line_) return landing_;
      if (landing_ && !is_in_callee) {
        has_passed_other_line_ = true;
        return spot->is_statement || line.depth < line_.depth ? landing_ : std::nullopt;
      }
      line_ = line;
      landing_.reset();
    }
    has_passed_other_line_ = false;
    if (spot->is_statement) {
      landing_ = {footprint.moment, spot->function->is_inlined() ? spot->function : nullptr};
    }
    return std::nullopt;
  }

 private:
  /// An instruction, as part of the innermost call that the step may show.
  struct Spot {
    const Function* function = nullptr;
    symbols::SourceLine source;
    bool is_statement = false;
  };
  struct Line {
    const Function* function = nullptr;
    symbols::SourceLine source;
    unsigned depth = 0;

    bool operator==(const Line&) const = default;
  };

  void go_on_in_caller(const Footprint& call) {
    depth_ = call.depth;
    const Image* image = program_.image_at(call.pc);
    home_ =
        image != nullptr ? image->module->innermost_function_at(call.pc - image->bias) : nullptr;
    while (home_ != nullptr && home_->is_inlined() && !is_worth_entering(home_)) {
      home_ = home_->caller;
    }
    spots_.clear();
  }

  bool may_show(const Function* inlined) const {
    return is_within(home_, inlined) || (calls_ == Calls::Enter && is_worth_entering(inlined));
  }

  const std::optional<Spot>& spot_at(uint64_t pc) {
    const auto [entry, is_new] = spots_.try_emplace(pc);
    if (is_new) entry->second = find_spot(pc);
    return entry->second;
  }

  /// Nothing for a prologue, and for code without lines.
  std::optional<Spot> find_spot(uint64_t address) const {
    const Image* image = program_.image_at(address);
    if (image == nullptr) return std::nullopt;
    const uint64_t pc = address - image->bias;
    const symbols::Scope* scope = image->module->scope_at(pc);
    const std::optional<symbols::LineEntry> line = image->line_at(address);
    if (scope == nullptr || !line || line->source.line == 0) return std::nullopt;
    const uint64_t entry = scope->function->outermost()->entry;
    if (AddressRange{entry, image->module->skip_prologue(entry)}.contains(pc)) return std::nullopt;

    Spot spot{scope->function, line->source, line->is_statement};
    bool is_before_calls = true;
    for (; spot.function->is_inlined() && !may_show(spot.function);
         spot.function = spot.function->caller) {
      is_before_calls &= is_call_ahead(*spot.function, pc, nullptr);
      spot.is_statement |= spot.function->entry == pc;
      spot.source = spot.function->call_site;
    }
    spot.is_statement &= is_before_calls;
    return spot;
  }

  const Program& program_;
  Calls calls_;
  unsigned lane_;
  // The frame that is being stepped.
  const Function* home_;
  unsigned depth_;
  std::unordered_map<uint64_t, std::optional<Spot>> spots_;

  Line line_;
  std::optional<Landing> landing_;      ///< The earliest statement of `line_` so far.
  bool has_passed_other_line_ = false;  ///< Since the last instruction of `line_`.
};

}  // namespace

std::unique_ptr<Retreat> to_last_instruction() { return std::make_unique<ToShallower>(UINT32_MAX); }

std::unique_ptr<Retreat> step_instruction_back(Stack& stack, Calls calls) {
  if (calls == Calls::Enter) return to_last_instruction();
  return std::make_unique<ToShallower>(depth_of(stack, stack.innermost()) + 1);
}

std::unique_ptr<Retreat> step_line_back(Stack& stack, Calls calls) {
  return std::make_unique<LineStepBack>(stack, calls);
}

std::unique_ptr<Retreat> back_to_call(Stack& stack, const Frame& frame) {
  if (!frame.activation->thread().is_wave()) {
    fail("Only the GPU is recorded, so the calls of a host thread cannot be undone.");
  }
  if (stack.at(frame.level + 1) == nullptr) {
    fail("\"finish\" not meaningful in the outermost frame.");
  }
  const unsigned depth = depth_of(stack, frame);
  if (frame.is_inlined()) return std::make_unique<ToInlinedCall>(frame, depth);
  return std::make_unique<ToShallower>(depth);
}

}  // namespace wavestep::engine
