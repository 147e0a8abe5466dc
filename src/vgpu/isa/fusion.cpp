// Only runs of row steps are rearranged. A wave cannot stop within one, so it is enough that all is
// as it should be at its end.

#include "vgpu/isa/fusion.h"

#include <algorithm>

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

/// Makes one addition of the two halves of a 64-bit one, in the place of the second.
void join_carries(Run run) {
  static const Catalogue& kCatalogue = Catalogue::instance();
  static const Operation &kLow = *kCatalogue.find("v_add_co_u32"),
                         &kHigh = *kCatalogue.find("v_addc_co_u32"),
                         &kBoth = *kCatalogue.find("v_add_co_u32 v_addc_co_u32");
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
  static const Operation& kMove = *Catalogue::instance().find("v_mov_b32");
  if (!is_a(run.front(), kMove)) return;
  const Operand from = run.front().step.sources[0], to = run.front().step.results[0];
  if (holds_rows(from.file())) return;
  const auto user = std::ranges::find_if(run.subspan(1), [&](const Draft& other) {
    return other.operation != nullptr &&
           (reads(other, to) || writes(other, to) || writes(other, from));
  });
  if (user == run.end() || !writes(*user, to)) return;
  std::ranges::replace(user->step.sources, to, from);
  run.front() = {};
}

}  // namespace

void fuse(std::vector<Draft>& drafts) {
  for (auto begin = drafts.begin(); begin != drafts.end();) {
    const auto end = std::find_if_not(begin, drafts.end(), can_be_in_run);
    for (const auto improve : {join_carries, skip_move}) {
      for (auto first = begin; first != end; ++first) improve({first, end});
    }
    begin = std::find_if(end, drafts.end(), can_be_in_run);
  }
  std::erase_if(drafts, [](const Draft& draft) {
    return draft.operation == nullptr && draft.step.run == nullptr;
  });
}

}  // namespace wavestep::vgpu
