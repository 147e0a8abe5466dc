#include "vgpu/check/memory/bits.h"

#include <algorithm>
#include <bit>

#include "support/error.h"
#include "support/lane_mask.h"

namespace wavestep::vgpu {
namespace {

constexpr uint64_t kSign = uint64_t{1} << 63;

uint64_t least(Bits x) { return x.value & ~x.unknown; }
uint64_t greatest(Bits x) { return x.value | x.unknown; }

Bits computed(uint64_t value, uint64_t unknown) { return {value, unknown, unknown}; }
Bits computed_if(bool condition, Bits x) { return condition ? computed(x.value, x.unknown) : x; }

/// Applies a function that only moves, copies or clears bits.
template <class Move>
Bits moved(Bits x, Move move) {
  return {move(x.value), move(x.unknown), move(x.computed)};
}

/// Of two operands, bit by bit. Unknown bits that meet have been computed with.
Bits combined(Bits x, Bits y, uint64_t value, uint64_t unknown) {
  return {value, unknown, (x.computed | y.computed | (x.unknown & y.unknown)) & unknown};
}

Bits exclusive_or(Bits x, Bits y) {
  return computed_if(((x.unknown & y.value) | (y.unknown & x.value)) != 0,
                     combined(x, y, x.value ^ y.value, x.unknown | y.unknown));
}

/// Compilers also add to join fields, and to count in the topmost field of a word.
bool is_only_carried_along(Bits x, Bits other) {
  if (x.unknown == 0) return true;
  if (static_cast<uint32_t>(x.unknown) == UINT32_MAX) return false;
  const bool is_below = std::bit_width(x.unknown) <= unsigned(std::countr_zero(greatest(other)));
  return is_below || (greatest(x) & greatest(other)) == 0;
}

Bits sum(Bits x, Bits y) {
  const uint64_t carries = (least(x) + least(y)) ^ (greatest(x) + greatest(y));
  const Bits result = combined(x, y, x.value + y.value, x.unknown | y.unknown | carries);
  return computed_if(
      result.computed != 0 || !is_only_carried_along(x, y) || !is_only_carried_along(y, x), result);
}

Bits difference(Bits x, Bits y) {
  const uint64_t borrows = (least(x) - greatest(y)) ^ (greatest(x) - least(y));
  return computed(x.value - y.value, x.unknown | y.unknown | borrows);
}

Bits product(Bits x, Bits y) {
  const auto reach = [](Bits factor, Bits other) {
    const uint64_t from_lowest = factor.unknown | -factor.unknown;
    return greatest(other) == 0 ? from_lowest : from_lowest << std::countr_zero(greatest(other));
  };
  return computed(x.value * y.value, reach(x, y) | reach(y, x));
}

Bits shifted(Term term, Bits x, Bits count) {
  if (count.unknown != 0) return kAnything;
  const unsigned by = count.value % 64;
  const Bits result = moved(x, [&](uint64_t bits) -> uint64_t {
    if (term == Term::ShiftRightSigned) return static_cast<int64_t>(bits) >> by;
    return term == Term::ShiftRight ? bits >> by : bits << by;
  });
  // Copies shift by whole bytes. Any other count is how a compiler multiplies or divides.
  return computed_if(term != Term::Place && by % 8 != 0, result);
}

Bits equal(Bits x, Bits y) {
  const uint64_t unknown = x.unknown | y.unknown;
  return computed(x.value == y.value, unknown != 0 && ((x.value ^ y.value) & ~unknown) == 0);
}

Bits less(Bits x, Bits y) {
  return computed(x.value < y.value, (greatest(x) < least(y)) != (least(x) < greatest(y)));
}

Bits biased(Bits x) { return {x.value ^ kSign, x.unknown}; }

Bits chosen(Bits bit, Bits x, Bits y) {
  if ((bit.unknown & 1) == 0) return (bit.value & 1) != 0 ? x : y;
  return computed((bit.value & 1) != 0 ? x.value : y.value,
                  x.unknown | y.unknown | (x.value ^ y.value));
}

Bits permuted(Bits bytes, Bits selectors) {
  constexpr unsigned kFirstSign = 8, kZero = 12;
  Bits result;
  for (unsigned i = 0; i < 4; ++i) {
    const Bits selector = selectors.field(8 * i, 8);
    Bits byte{selector.value == kZero ? 0U : 0xffU};
    if (selector.unknown != 0) {
      byte = kAnything;
    } else if (selector.value < kFirstSign) {
      byte = bytes.field(8 * selector.value, 8);
    } else if (selector.value < kZero) {
      byte = bytes.field(16 * (selector.value - kFirstSign) + 15, 1, true);
    }
    result = joined(result, byte.cut(8), 8 * i);
  }
  return result;
}

uint64_t reversed(uint64_t bits) {
  uint64_t result = 0;
  for (; bits != 0; bits &= bits - 1) result |= kSign >> std::countr_zero(bits);
  return result;
}

Bits leaf(const Formula::Node& node, const Leaves& leaves) {
  switch (node.term) {
    case Term::Source: return leaves.sources[node.number];
    case Term::Previous: return leaves.previous;
    case Term::Result: return leaves.result;
    case Term::Scc: return leaves.scc;
    case Term::Vcc: return leaves.vcc;
    case Term::Exec: return leaves.exec;
    default: return {node.number};
  }
}

Bits apply(Term term, const Bits* operands) {
  const Bits &x = operands[0], &y = operands[1], &z = operands[2];
  switch (term) {
    case Term::Not: return computed(~x.value, x.unknown);
    case Term::Reverse: return computed(reversed(x.value), reversed(x.unknown));
    case Term::Mix: return x.unknown != 0 ? kAnything : Bits{};
    case Term::And:
      return combined(x, y, x.value & y.value, (x.unknown | y.unknown) & greatest(x) & greatest(y));
    case Term::Or:
      return combined(x, y, x.value | y.value, (x.unknown | y.unknown) & ~least(x) & ~least(y));
    case Term::Xor: return exclusive_or(x, y);
    case Term::Add: return sum(x, y);
    case Term::Subtract: return difference(x, y);
    case Term::Multiply: return product(x, y);
    case Term::Equal: return equal(x, y);
    case Term::Less: return less(x, y);
    case Term::LessSigned: return less(biased(x), biased(y));
    case Term::Field:
    case Term::SignedField:
      if ((y.unknown | z.unknown) != 0) return kAnything;
      return x.field(y.value % 64, std::min<uint64_t>(z.value, 64), term == Term::SignedField);
    case Term::Choose: return chosen(x, y, z);
    case Term::Bytes: return permuted(x, y);
    default: return shifted(term, x, y);
  }
}

}  // namespace

Bits Bits::cut(unsigned width) const {
  return moved(*this, [&](uint64_t bits) { return bits & first_lanes(width); });
}

Bits Bits::field(unsigned position, unsigned width, bool is_signed) const {
  const uint64_t sign = is_signed && width != 0 ? uint64_t{1} << (width - 1) : 0;
  return moved(*this, [&](uint64_t bits) {
    return ((bits >> position & first_lanes(width)) ^ sign) - sign;
  });
}

Bits joined(Bits rest, Bits part, unsigned position) {
  return {rest.value | part.value << position, rest.unknown | part.unknown << position,
          rest.computed | part.computed << position};
}

Bits evaluate(const Formula& formula, const Leaves& leaves) {
  // With room for the operands that a term lacks.
  std::array<Bits, Formula::kMaxDepth + 2> stack;
  size_t depth = 0;
  for (const Formula::Node& node : formula.nodes()) {
    const unsigned arity = arity_of(node.term);
    depth -= arity;
    invariant(depth < Formula::kMaxDepth, "a formula fits the stack");
    stack[depth] = arity == 0 ? leaf(node, leaves) : apply(node.term, &stack[depth]);
    ++depth;
  }
  return stack.front();
}

}  // namespace wavestep::vgpu
