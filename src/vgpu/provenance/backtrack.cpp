#include "vgpu/provenance/backtrack.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "support/error.h"
#include "vgpu/isa/dependence.h"
#include "vgpu/provenance/workbench.h"

namespace wavestep::vgpu::provenance {
namespace {

using findings::Bits;
using findings::ValueStep;
using Kind = ValueStep::Kind;

/// How far a factor may be from its product and still be seen to be a reciprocal.
constexpr unsigned kLongestDivision = 64;
constexpr size_t kNone = SIZE_MAX;
constexpr unsigned kNoSlot = kSlotCount;

AddressSpace space_of(const Touch& touch) {
  return touch.space == Space::Global  ? AddressSpace::Global
         : touch.space == Space::Local ? AddressSpace::Local
                                       : AddressSpace::PrivateLane;
}

unsigned slot_numbered(RegisterId id, unsigned lanes) {
  for (unsigned index = 0; index < amdgpu::kMaxVgprs; ++index) {
    if (id == amdgpu::vgpr(index, lanes)) return slot_of(File::Vector, index);
    if (id == amdgpu::agpr(index, lanes)) return slot_of(File::Accumulator, index);
    if (id == amdgpu::sgpr(index) && index < kSgprCount) return slot_of(File::Scalar, index);
  }
  fail("The value is in a special register, which cannot be followed.");
}

/// Bits that follow one another.
struct Span {
  int64_t first = 0;
  int64_t end = 0;

  Span within(int64_t low, int64_t high) const {
    return {std::max(first, low), std::min(end, high)};
  }
  bool empty() const { return first >= end; }
};

/// Where bits in memory lie in the data of one lane's access.
Span span_in(const Touch& touch, unsigned lane, const Bits& bits) {
  const auto distance = static_cast<int64_t>(bits.address.offset - touch.addresses[lane]);
  if (std::abs(distance) > 64) return {};
  const int64_t first = 8 * distance + bits.position;
  return Span{first, first + bits.width}.within(0, int64_t{8} * touch.size);
}

unsigned shift_of(const Instruction& in) {
  return in.operation->movement.part == Part::HighHalf ? 16 : 0;
}

/// It is below the exponent, and tells a NaN from an infinity.
Cell quiet_bit_of(const Cell& exponent) {
  return {exponent.slot, exponent.lane, std::max(exponent.position, 1U) - 1, 1};
}

bool is_named(const Instruction& in, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return in.operation->name.find(part) != std::string_view::npos;
  });
}

/// Whether it names the register as one that it writes. Some name others by M0.
bool writes(const Instruction& in, unsigned slot) {
  if (in.dual) {
    const Destination postponed = in.dual->postponed;
    return writes(in.dual->first, slot) || writes(in.dual->second, slot) ||
           (postponed.file != File::None && slot_of(postponed.file, postponed.index) == slot);
  }
  if (in.operation->has(WritesMask) && slot - slot_of(File::Scalar, in.scalar) < 2) return true;
  if (in.destination.file > File::Scalar) return false;
  const unsigned count = in.operation->result.dwords * (in.operation->has(Matrix) ? 2 : 1);
  return slot - slot_of(in.destination.file, in.destination.index) < count;
}

class Backtrack {
 public:
  Backtrack(WavePast& past, const findings::ValueQuestion& question)
      : past_(past),
        question_(question),
        walk_(std::make_unique<BackwardWalk>(past, question.before)),
        memory_(question.bits),
        lane_(question.bits.lane) {}

  std::vector<ValueStep> run();

 private:
  /// What one instruction has to do with the value.
  enum class Role { None, Passes, Ends };

  bool may_concern(const Instruction& in);
  Role examine(const Instruction& in);
  Role examine_store(const Trial& trial);
  Role examine_atomic(const Trial& trial, const Touch& touch, LaneMask lanes);
  std::optional<uint32_t> contents_of(const Cell& cell, const WaveState& wave) const;
  Role examine_load(const Trial& trial);
  Role examine_operation(const Trial& trial);
  Role examine_arithmetic(const Trial& trial, const Number& result, double value);
  Role end_at_constant(const Trial& trial);

  void follow(const Cell& cell);
  void follow_stored(const Trial& trial, const Touch& touch, unsigned lane);
  /// Its index, or `kNone`.
  size_t reciprocal_among(std::span<const Operand> factors);
  bool follow_tested_argument(const ValueStep& choice, bool is_nan);

  ValueStep step_here(Kind kind) {
    const Executed& here = walk_->position();
    return {kind, here.moment, lane_, place_of(walk_->state(), here.pc)};
  }
  Role end(Kind kind, std::string arithmetic = {}) {
    steps_.push_back(step_here(kind));
    steps_.back().arithmetic = std::move(arithmetic);
    steps_.back().from = memory_;
    return Role::Ends;
  }

  WavePast& past_;
  const findings::ValueQuestion& question_;
  std::unique_ptr<BackwardWalk> walk_;
  Workbench bench_;

  /// The value is in the cell if there is one, and otherwise in memory.
  std::optional<Cell> cell_;
  Bits memory_;
  unsigned lane_;  ///< The last that had it.
  bool indexes_registers_ = false;
  std::optional<ValueStep> choice_;  ///< The earliest that has passed the value on unchanged.
  std::optional<ValueStep> sum_;     ///< The latest that has passed it on, by adding zero.
  unsigned condition_of_choice_ = kNoSlot;  ///< Its slot.
  std::vector<ValueStep> steps_;
};

std::vector<ValueStep> Backtrack::run() {
  if (!walk_->step()) return {};
  if (const Bits& bits = question_.bits; bits.held) {
    follow(
        {slot_numbered(*bits.held, walk_->state().lane_count), lane_, bits.position, bits.width});
  }
  uint64_t count = 0;
  do {
    if (++count % 1024 == 0) question_.progress(walk_->position().moment);
    const Instruction* in = walk_->instruction();
    if (in == nullptr) fail("The code that had the value has been unloaded.");
    if (may_concern(*in) && examine(*in) == Role::Ends) return steps_;
  } while (walk_->step());
  if (cell_) memory_.held = 0;
  end(Kind::Inherited);
  return steps_;
}

void Backtrack::follow(const Cell& cell) {
  cell_ = cell;
  if (cell.slot < kFirstScalarSlot) {
    lane_ = cell.lane;
  } else {
    cell_->lane = 0;
  }
}

bool Backtrack::may_concern(const Instruction& in) {
  if (in.dual) return cell_ && writes(in, cell_->slot);
  if (in.repeated) return true;
  if (in.operation->name.starts_with("s_set_gpr_idx_o"))
    indexes_registers_ = in.operation->name.ends_with("off");
  if (cell_)
    return writes(in, cell_->slot) || indexes_registers_ || is_named(in, {"movrel", "v_swap"});
  const Movement& movement = in.operation->movement;
  return movement.size != 0 && (movement.direction != Direction::Load || in.to_lds);
}

Backtrack::Role Backtrack::examine(const Instruction& in) {
  const Workbench::Parts parts = bench_.parts_of(in, walk_->state());
  const BackwardWalk* const walk = walk_.get();
  for (const Trial& trial : parts.trials) {
    const bool moves_data = trial.instruction.operation->movement.size != 0;
    const Role role = !cell_       ? (moves_data ? examine_store(trial) : Role::None)
                      : moves_data ? examine_load(trial)
                                   : examine_operation(trial);
    if (role == Role::Ends || walk != walk_.get()) return role;
    if (role == Role::Passes && parts.are_concurrent) break;
  }
  return Role::Passes;
}

Backtrack::Role Backtrack::examine_store(const Trial& trial) {
  const bool is_private = memory_.address.space == AddressSpace::PrivateLane;
  const std::vector<Touch> touches = bench_.touches_of(trial);
  for (auto touch = touches.rbegin(); touch != touches.rend(); ++touch) {
    if (touch->direction == Direction::Load || space_of(*touch) != memory_.address.space) continue;
    LaneMask lanes = 0;
    for_each_lane(touch->lanes & (is_private ? lane_bit(memory_.lane) : kAllLanes),
                  [&](unsigned lane) {
                    if (!span_in(*touch, lane, memory_).empty()) lanes |= lane_bit(lane);
                  });
    if (lanes == 0) continue;
    // Of lanes that store to one address, the highest does so last.
    lane_ = std::bit_width(lanes) - 1;
    if (touch->direction == Direction::Atomic) return examine_atomic(trial, *touch, lanes);
    if (steps_.empty() && !question_.bits.held) steps_.push_back(step_here(Kind::Stored));
    if (!touch->stored) return end(Kind::Computed);
    follow_stored(trial, *touch, lane_);
    return Role::Passes;
  }
  // What cannot be traced within the instruction, such as a load straight into shared memory.
  if (is_private) return Role::None;
  steps_.push_back(step_here(Kind::Stored));
  return end(Kind::Computed);
}

void Backtrack::follow_stored(const Trial& trial, const Touch& touch, unsigned lane) {
  Span span = span_in(touch, lane, memory_);
  const int64_t dword = span.first / 32;
  span = span.within(32 * dword, 32 * dword + 32);
  follow({static_cast<unsigned>(touch.stored.value() + dword), lane,
          static_cast<unsigned>(span.first % 32 + shift_of(trial.instruction)),
          static_cast<unsigned>(span.end - span.first)});
}

Backtrack::Role Backtrack::examine_atomic(const Trial& trial, const Touch& touch, LaneMask lanes) {
  const AtomicEffect effect = effect_of_atomic(*trial.instruction.operation);
  const bool is_extremum = is_named(trial.instruction, {"min", "max"});
  bool is_passed = touch.stored && effect == AtomicEffect::Replaces;
  if (is_passed) follow_stored(trial, touch, lane_);
  // Otherwise the value is that of the first lane that offered it, or else the work of the last
  // lane that offered more than zero.
  unsigned last = lane_;
  const bool may_pass = question_.is_special || is_extremum || effect == AtomicEffect::Compares;
  for (; touch.stored && !is_passed && lanes != 0; lanes &= lanes - 1) {
    follow_stored(trial, touch, std::countr_zero(lanes));
    is_passed = may_pass && contents_of(*cell_, trial.before) == question_.contents;
    if (cell_->read(trial.before) != 0) last = lane_;
  }
  if (!is_passed) lane_ = last;
  if (steps_.empty()) {
    ValueStep& update = steps_.emplace_back(step_here(Kind::Updated));
    update.is_extremum = is_extremum;
    update.size = touch.size;
  }
  if (is_passed) return Role::Passes;
  const bool is_sum_of_infinities =
      question_.is_special && question_.contents == 1U && is_named(trial.instruction, {"_add"});
  return end(Kind::Computed, is_sum_of_infinities ? "inf + -inf" : "");
}

/// As `ValueQuestion::contents`.
std::optional<uint32_t> Backtrack::contents_of(const Cell& cell, const WaveState& wave) const {
  if (!question_.is_special) return cell.read(wave);
  if (cell.read(wave) != first_lanes(cell.width)) return std::nullopt;
  return quiet_bit_of(cell).read(wave);
}

Backtrack::Role Backtrack::examine_load(const Trial& trial) {
  const Instruction& in = trial.instruction;
  const bool is_scalar = cell_->slot >= kFirstScalarSlot;
  if (!writes(in, cell_->slot) || (!is_scalar && !has_lane(trial.before.exec(), cell_->lane)))
    return Role::None;
  for (const Touch& touch : bench_.touches_of(trial)) {
    const unsigned lane = is_scalar ? std::countr_zero(touch.lanes) : cell_->lane;
    if (!touch.filled || !has_lane(touch.lanes, lane)) continue;
    const int64_t first =
        32 * (int64_t{cell_->slot} - *touch.filled) + cell_->position - shift_of(in);
    const Span span = Span{first, first + cell_->width}.within(0, int64_t{8} * touch.size);
    if (span.empty()) continue;
    memory_ = {.address = {touch.addresses[lane] + span.first / 8, space_of(touch)},
               .lane = lane,
               .position = static_cast<unsigned>(span.first % 8),
               .width = static_cast<unsigned>(span.end - span.first)};
    cell_.reset();
    return touch.space == Space::Private ? Role::Passes : end(Kind::Loaded);
  }
  return in.operation->movement.part == Part::Whole ? end(Kind::Computed) : Role::None;
}

Backtrack::Role Backtrack::examine_operation(const Trial& trial) {
  const Instruction& in = trial.instruction;
  const std::optional<Cell> source = bench_.source_of(trial, *cell_);
  // The last step of a division passes an ordinary quotient on, but it has the operands.
  const bool is_division = signature_of(*in.operation).arithmetic == Arithmetic::Divide &&
                           has_lane(trial.before.exec(), cell_->lane);
  if (source == cell_ && !is_choice(in) && !is_division) return Role::None;

  for (const Number& result : results_of(in, trial.before, cell_->lane)) {
    const Cell& top = result.top;
    if (top.slot != cell_->slot || cell_->position - top.position >= top.width) continue;
    const double value = result.read(bench_.run(trial));
    if (!source || is_division || !std::isfinite(value))
      return examine_arithmetic(trial, result, value);
  }
  if (is_choice(in)) condition_of_choice_ = slot_of(File::Scalar, in.sources[2].value);
  if (!source) {
    const bool is_copy = is_choice(in) || is_named(in, {"_mov", "v_accvgpr_write"});
    return is_copy ? end_at_constant(trial) : end(Kind::Computed);
  }
  if (is_choice(in)) choice_ = step_here(Kind::Constant);
  if (!sum_ && is_named(in, {"_add", "_sub"})) sum_ = step_here(Kind::Computed);
  follow(*source);
  return Role::Passes;
}

Backtrack::Role Backtrack::examine_arithmetic(const Trial& trial, const Number& result,
                                              double value) {
  const Operation& operation = *trial.instruction.operation;
  const std::vector<Operand> operands = bench_.operands_of(trial, result);
  const Arithmetic arithmetic = signature_of(operation).arithmetic;
  const size_t reciprocal = arithmetic == Arithmetic::Multiply ? reciprocal_among(operands) : kNone;

  std::vector<Operand> alike;
  for (size_t i = 0; question_.is_special && !std::isfinite(value) && i < operands.size(); ++i) {
    const bool is_denominator = reciprocal == i || (arithmetic == Arithmetic::Divide && i == 1);
    if (std::isnan(value) ? std::isnan(operands[i].value)
                          : std::isinf(operands[i].value) && !is_denominator) {
      alike.push_back(operands[i]);
    }
  }
  std::optional<Operand> cause = alike.empty() ? std::nullopt : std::optional(alike.front());
  if (operation.has(Matrix)) cause = bench_.decisive(trial, result, alike);
  if (!cause) {
    return end(Kind::Computed, reciprocal != kNone ? describe_as_division(operands, reciprocal)
                                                   : describe(operation, operands));
  }
  choice_.reset();
  if (!cause->top) return end(Kind::Constant);
  follow(Number{cause->format, *cause->top}.exponent());
  return Role::Passes;
}

size_t Backtrack::reciprocal_among(std::span<const Operand> factors) {
  if (!question_.is_special) return kNone;
  for (size_t i = 0; i < factors.size(); ++i) {
    if (!factors[i].top || std::isnormal(factors[i].value)) continue;
    BackwardWalk walk(past_, walk_->position().moment);
    for (unsigned count = 0; count < kLongestDivision && walk.step(); ++count) {
      const Instruction* in = walk.instruction();
      if (in == nullptr || !writes(*in, factors[i].top->slot)) continue;
      if (!in->dual && signature_of(*in->operation).arithmetic == Arithmetic::Reciprocal) return i;
      break;
    }
  }
  return kNone;
}

Backtrack::Role Backtrack::end_at_constant(const Trial& trial) {
  if (is_choice(trial.instruction)) {
    choice_.reset();
  } else if (!choice_) {
    condition_of_choice_ = kNoSlot;
  }
  const ValueStep choice = choice_.value_or(step_here(Kind::Constant));
  if (question_.is_special &&
      follow_tested_argument(choice, quiet_bit_of(*cell_).read(bench_.run(trial)) != 0))
    return Role::Passes;
  steps_.push_back(question_.is_special ? choice : sum_.value_or(choice));
  return Role::Ends;
}

// A routine that is given a NaN or an infinity often tests for that, and gives back a constant.
bool Backtrack::follow_tested_argument(const ValueStep& choice, bool is_nan) {
  // An optimiser may have taken the choice out of the routine.
  unsigned condition = condition_of_choice_;
  auto walk = std::make_unique<BackwardWalk>(past_, choice.moment);
  for (unsigned count = 0; count < kLongestRoutine && walk->step(); ++count) {
    const Executed here = walk->position();
    const Instruction* in = walk->instruction();
    if (in == nullptr || here.pc == choice.place.pc) break;
    if (in->dual) continue;
    const bool decides = condition != kNoSlot && writes(*in, condition);
    if (decides) condition = kNoSlot;
    if (!has_lane(here.exec, choice.lane) ||
        signature_of(*in->operation).arithmetic != Arithmetic::Compare ||
        (!decides && !question_.share_routine(choice.place, place_of(walk->state(), here.pc)))) {
      continue;
    }
    const std::vector<Operand> operands =
        bench_.operands_of({*in, walk->state()}, {.top = {.lane = choice.lane}});
    for (const Operand& operand : operands) {
      // What it is compared with is in a scalar register, or in the instruction.
      if (!operand.top || operand.top->slot >= kFirstScalarSlot) continue;
      if (is_nan ? !std::isnan(operand.value) : !std::isinf(operand.value)) continue;
      follow(Number{operand.format, *operand.top}.exponent());
      walk_ = std::move(walk);
      choice_.reset();
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<ValueStep> backtrack(WavePast& past, const findings::ValueQuestion& question) {
  return std::make_unique<Backtrack>(past, question)->run();
}

std::optional<ValueStep> last_access(WavePast& past, uint64_t pc, Address byte, uint64_t before,
                                     const std::function<void(uint64_t)>& progress) {
  const auto bench = std::make_unique<Workbench>();
  BackwardWalk walk(past, before);
  for (uint64_t count = 1; walk.step(); ++count) {
    const Executed& here = walk.position();
    if (count % 1024 == 0) progress(here.moment);
    const Instruction* in = here.pc == pc ? walk.instruction() : nullptr;
    if (in == nullptr) continue;
    for (const Touch& touch : bench->touches_of({*in, walk.state()})) {
      for (LaneMask lanes = touch.lanes; lanes != 0; lanes &= lanes - 1) {
        const unsigned lane = std::countr_zero(lanes);
        if (space_of(touch) == byte.space && byte.offset - touch.addresses[lane] < touch.size)
          return ValueStep{Kind::Loaded, here.moment, lane, place_of(walk.state(), pc)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace wavestep::vgpu::provenance
