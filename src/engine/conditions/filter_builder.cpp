#include "engine/conditions/filter_builder.h"

#include <algorithm>

namespace wavestep::engine {
namespace {

using target::FilterStep;
using Op = FilterStep::Op;

/// Each takes half a kilobyte on every thread that runs waves.
constexpr size_t kMaxSteps = 2048;

uint32_t index_of(Term term) { return static_cast<uint32_t>(term); }

template <class Visit>
void for_each_operand(FilterStep& step, Visit visit) {
  if (step.op >= Op::Load) visit(step.a);
  if (step.op >= Op::Add) visit(step.b);
  if (step.op == Op::Select) visit(step.c);
}

}  // namespace

Term FilterBuilder::add(const FilterStep& step) {
  // Lanes only ever drop out, so an earlier result serves all later needs.
  const size_t index = std::ranges::find(steps_, step) - steps_.begin();
  if (index == kMaxSteps) throw BeyondFilters();
  if (index == steps_.size()) steps_.push_back(step);
  return static_cast<Term>(index);
}

Term FilterBuilder::input(Op op, uint64_t immediate, Format format) {
  return add({.op = op, .format = format, .immediate = immediate});
}

Term FilterBuilder::unary(Op op, Term operand, Format format, uint64_t immediate) {
  return add({.op = op, .format = format, .a = index_of(operand), .immediate = immediate});
}

Term FilterBuilder::binary(Op op, Term left, Term right, Format format) {
  return add({.op = op, .format = format, .a = index_of(left), .b = index_of(right)});
}

Term FilterBuilder::select(Term condition, Term if_set, Term if_clear) {
  return add(
      {.op = Op::Select, .a = index_of(condition), .b = index_of(if_set), .c = index_of(if_clear)});
}

void FilterBuilder::require(Term condition) { unary(Op::Require, condition, {}); }

Term FilterBuilder::plus(Term term, uint64_t distance, Format format) {
  return distance == 0 ? field(term, 0, format) : binary(Op::Add, term, constant(distance), format);
}

Term FilterBuilder::field(Term term, unsigned shift, Format format) {
  if (shift != 0) term = binary(Op::ShiftRight, term, constant(shift));
  FilterStep step = steps_[index_of(term)];
  if (format.bits == 64) return term;
  // These two can cut their result themselves, which spares the commonest filters a step.
  const bool takes_format = (step.op == Op::Register && format.bits <= step.format.bits) ||
                            (step.op == Op::Load && format.bits == step.format.bits);
  if (!takes_format) return unary(Op::Cut, term, format);
  step.format = format;
  return add(step);
}

Term FilterBuilder::load(AddressSpace space, Term address, uint64_t bit_offset, Format format) {
  const unsigned shift = bit_offset % 8, bits = (shift + format.bits + 7) / 8 * 8;
  if (bits > 64) throw BeyondFilters();
  const Term bytes = unary(Op::Load, plus(address, bit_offset / 8),
                           {.bits = static_cast<uint8_t>(bits)}, static_cast<uint64_t>(space));
  return field(bytes, shift, format);
}

std::vector<FilterStep> FilterBuilder::finish() const {
  std::vector<FilterStep> all = steps_;
  std::vector<bool> is_needed(all.size());
  for (size_t i = all.size(); i-- > 0;) {
    if (all[i].op == Op::Require) is_needed[i] = true;
    if (is_needed[i])
      for_each_operand(all[i], [&](uint32_t operand) { is_needed[operand] = true; });
  }
  std::vector<FilterStep> kept;
  std::vector<uint32_t> new_index(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (!is_needed[i]) continue;
    for_each_operand(all[i], [&](uint32_t& operand) { operand = new_index[operand]; });
    new_index[i] = kept.size();
    kept.push_back(all[i]);
  }
  return kept;
}

}  // namespace wavestep::engine
