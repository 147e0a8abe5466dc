// Only runs of row steps are rearranged. A wave cannot stop within one, so it is enough that all is
// as it should be at its end.

#include "vgpu/isa/fusion.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace wavestep::vgpu {
namespace {

using Run = std::span<Draft>;

bool is_a(const Draft& draft, const Operation& operation) {
  return draft.operation != nullptr &&
         draft.operation->row_steps.data() == operation.row_steps.data();
}

/// Whether the operand may be part of the lane mask that starts at a scalar register.
bool is_in_mask(Operand operand, unsigned first) {
  return operand.file() == File::Scalar && operand.index() - first < 2;
}

bool reads(const Draft& draft, Operand operand) {
  return std::ranges::count(draft.step.sources, operand) != 0;
}

bool writes(const Draft& draft, Operand operand) {
  if (draft.operation->has(WritesMask) && is_in_mask(operand, draft.step.masks[0])) return true;
  return operand.file() != File::None && std::ranges::count(draft.step.results, operand) != 0;
}

/// Whether it writes anything that the other reads or writes.
bool disturbs(const Draft& draft, const Draft& other) {
  const auto is_written = [&](Operand operand) { return writes(draft, operand); };
  // A lane mask that is read reaches into the next register.
  const auto mask_is_written = [&](unsigned first) {
    return is_written({File::Scalar, first}) || is_written({File::Scalar, first + 1});
  };
  const Operand carries = other.step.sources[2];
  return std::ranges::any_of(other.step.sources, is_written) ||
         std::ranges::any_of(other.step.results, is_written) ||
         (other.operation->has(WritesMask) && mask_is_written(other.step.masks[0])) ||
         (other.operation->has(ReadsMask) && carries.file() == File::Scalar &&
          mask_is_written(carries.index()));
}

/// A shortcut may leave its instruction to the handler, which reads the registers that it names.
bool can_be_in_run(const Draft& draft) {
  if (draft.operation == nullptr || draft.operation->handler != execute_row_steps) return false;
  return !draft.operation->has(WritesMask) ||
         std::ranges::none_of(draft.step.masks,
                              [](unsigned first) { return kExec + 1 - first < 3; });
}

/// The next step that has to do with the front's result, unless one changes its source before.
Run::iterator first_user(Run run, Operand source, Operand result) {
  return std::ranges::find_if(run.subspan(1), [&](const Draft& other) {
    return other.operation != nullptr &&
           (reads(other, result) || writes(other, result) || writes(other, source));
  });
}

/// The value of one of an instruction's sources, if the step has it as a constant in `slot`.
std::optional<uint32_t> constant_of(const Draft& draft, unsigned source, unsigned slot) {
  if (draft.step.instruction == nullptr || draft.step.sources[slot].file() != File::Constant)
    return std::nullopt;
  return draft.step.instruction->sources[source].value;
}

/// An index is widened by its sign and then shifted, for nearly every access to an array.
void scale_index(Run run) {
  static const Operation &kSign = named("v_ashrrev_i32"), &kShift = named("v_lshlrev_b64"),
                         &kShiftAdd = named("v_lshl_add_u64"), &kScale = named("scale index"),
                         &kAddScaled = named("add index");
  if (!is_a(run.front(), kSign) || constant_of(run.front(), 0, 0) != 31) return;
  const Operand index = run.front().step.sources[1], sign = run.front().step.results[0];
  const auto user = first_user(run, index, sign);
  if (user == run.end() || index == sign) return;
  const auto from = user->step.sources;
  if (is_a(*user, kShift) && from[1] == index && from[2] == sign &&
      constant_of(*user, 0, 0).value_or(32) < 32) {
    user->step.sources = {from[0], index};
    user->operation = &kScale;
  } else if (is_a(*user, kShiftAdd) && from[0] == index && from[1] == sign &&
             constant_of(*user, 1, 2).value_or(8) < 8) {
    user->step.sources = {from[2], index, from[3], from[4]};
    user->operation = &kAddScaled;
  }
  if (writes(*user, sign) && !reads(*user, sign)) run.front() = {};
}

/// That is how gfx942 adds 64-bit numbers.
void skip_empty_shift(Run run) {
  static const Operation &kShiftAdd = named("v_lshl_add_u64"), &kAdd = named("add 64");
  Draft& draft = run.front();
  if (!is_a(draft, kShiftAdd) || constant_of(draft, 1, 2) != 0) return;
  const auto from = draft.step.sources;
  draft.step.sources = {from[0], from[1], from[3], from[4]};
  draft.operation = &kAdd;
}

/// Leaves out a carry that is discarded, or overwritten before it is read.
void skip_carry(Run run) {
  static const std::pair<const Operation&, const Operation&> kWithAndWithout[] = {
      {named("add 64 with carry"), named("add 64")},
      {named("v_mad_u64_u32"), named("multiply and add 64")}};
  for (const auto& [with, without] : kWithAndWithout) {
    if (!is_a(run.front(), with)) continue;
    const unsigned mask = run.front().step.masks[0];
    // A lane mask that is read may begin one register lower.
    const auto reads_it = [&](const Draft& other) {
      return std::ranges::any_of(other.step.sources, [&](Operand source) {
        return is_in_mask(source, mask) || is_in_mask(source, mask - 1);
      });
    };
    const auto user = std::ranges::find_if(run.subspan(1), [&](const Draft& other) {
      return other.operation != nullptr &&
             (reads_it(other) || (other.operation->has(WritesMask) && other.step.masks[0] == mask));
    });
    if (mask == kDiscarded || (user != run.end() && !reads_it(*user)))
      run.front().operation = &without;
  }
}

/// Makes one addition of the two halves of a 64-bit one, in the place of the second.
void join_carries(Run run) {
  static const Operation &kLow = named("v_add_co_u32"), &kHigh = named("v_addc_co_u32"),
                         &kBoth = named("add 64 with carry");
  if (!is_a(run.front(), kLow)) return;
  const Step low = run.front().step;
  const auto second = std::ranges::find_if(run.subspan(1), [&](const Draft& other) {
    return other.operation != nullptr &&
           (disturbs(run.front(), other) || disturbs(other, run.front()));
  });
  if (second == run.end() || !is_a(*second, kHigh)) return;
  Step& high = second->step;
  if (high.sources[2] != Operand(File::Scalar, low.masks[0]) || high.masks != low.masks ||
      high.results[0] == low.results[0] || writes(run.front(), high.sources[0]) ||
      writes(run.front(), high.sources[1])) {
    return;
  }
  high.sources = {low.sources[0], high.sources[0], low.sources[1], high.sources[1]};
  high.results = {low.results[0], high.results[0]};
  second->operation = &kBoth;
  run.front() = {};
}

/// A scalar that is moved to a vector register, only to be replaced by the one step that reads it,
/// is read directly. Before gfx10 that is how an instruction gets a second scalar operand.
void skip_move(Run run) {
  static const Operation& kMove = named("v_mov_b32");
  if (!is_a(run.front(), kMove)) return;
  const Operand from = run.front().step.sources[0], to = run.front().step.results[0];
  if (holds_rows(from.file())) return;
  const auto user = first_user(run, from, to);
  if (user == run.end() || !writes(*user, to)) return;
  std::ranges::replace(user->step.sources, to, from);
  run.front() = {};
}

}  // namespace

void fuse(std::vector<Draft>& drafts) {
  for (auto begin = drafts.begin(); begin != drafts.end();) {
    const auto end = std::find_if_not(begin, drafts.end(), can_be_in_run);
    for (const auto improve :
         {scale_index, skip_empty_shift, join_carries, skip_move, skip_carry}) {
      for (auto first = begin; first != end; ++first) improve({first, end});
    }
    begin = std::find_if(end, drafts.end(), can_be_in_run);
  }
  std::erase_if(drafts, [](const Draft& draft) {
    return draft.operation == nullptr && draft.step.run == nullptr;
  });
}

}  // namespace wavestep::vgpu
