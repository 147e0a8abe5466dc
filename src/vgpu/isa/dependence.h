#pragma once

#include "vgpu/isa/formula.h"
#include "vgpu/isa/operation.h"

// How each operation's results depend on its operands, for observers that follow values.

namespace wavestep::vgpu {

enum class Shape : uint8_t {
  Lanewise,  ///< The formulas hold for each active lane, or once for a scalar operation.
  Elements,  ///< They hold for each half of packed operands.
  Permutes,  ///< The result is `Dependence::moved`, from the lanes that `source_lanes` gives.
  ReadsLane,
  WritesLane,
  Swaps,
  Matrix,  ///< Each element of the result is that of the addend, and a row times a column.
  Memory,
};

struct Dependence {
  Shape shape = Shape::Lanewise;
  Formula result;
  Formula flag;      ///< The lane's bit in a mask that is written, or SCC.
  Formula steering;  ///< What decides where the wave goes on, or with which lanes.
  unsigned moved = 0;

  bool reads(Term leaf) const { return result.has(leaf) || steering.has(leaf); }
};

/// For any operation that is implemented. Where nothing finer is known, all of a result depends on
/// all of the operands.
const Dependence& dependence_of(const Operation& operation);

/// What an atomic operation does with the value in memory.
enum class AtomicEffect : uint8_t {
  Replaces,
  Compares,  ///< And may replace it.
  Masks,     ///< Sets or clears some bits.
  Computes,
};

AtomicEffect effect_of_atomic(const Operation& operation);
/// Whether an atomic operation on integers leaves memory as it is when its operand is zero.
bool is_identity_with_zero(const Operation& operation);

}  // namespace wavestep::vgpu
