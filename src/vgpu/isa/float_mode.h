#pragma once

#include <array>

#include "vgpu/isa/execution.h"

// Handlers are written for the usual MODE. This gets any other out of them from the outside, by
// way of their operands and the host's rounding.

namespace wavestep::vgpu {

/// Numbered as in MODE.
enum class Rounding : uint8_t { Nearest, Up, Down, TowardZero };

/// A float operand: one row, or two for a double or a pair of floats.
using FloatRows = std::array<Row, 2>;

constexpr bool is_packed(Type type) {
  return type.kind == Kind::PackedShort || type.kind == Kind::PackedHalf ||
         type.kind == Kind::PackedFloat;
}

/// Whether MODE has any bearing on what the operation does.
bool heeds_float_mode(const Operation& operation);

/// Whether it asks this operation for anything but the usual.
bool needs_float_mode(const Operation& operation, uint32_t mode);

Rounding rounding_for(const Operation& operation, uint32_t mode);

/// Runs `handler`, which is the operation's, on an instruction with plain operands.
void execute_in_float_mode(Execution& x, const Instruction& in, Handler handler);

/// What that would make of a float result with this rounding, before any flushing or saturation.
FloatRows rounded_result(Execution& x, const Instruction& in, Handler handler, Rounding rounding);

}  // namespace wavestep::vgpu
