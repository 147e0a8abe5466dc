#pragma once

#include <cstdint>

#include "vgpu/isa/operation.h"

namespace wavestep::vgpu {

// Fields of the MODE register.
constexpr uint32_t kModeFloat = 0xff;  ///< Rounding and denormals.
constexpr uint32_t kModeDx10Clamp = 1 << 8, kModeIeee = 1 << 9, kModeGprIndex = 1 << 27;

/// The two denormal bits that govern a type: 1 keeps them in sources, 2 in results.
constexpr unsigned denormal_mode(uint32_t mode, Kind kind) {
  return mode >> (kind == Kind::Float || kind == Kind::PackedFloat ? 4 : 6) & 3;
}

/// Call when the wave or its MODE has changed.
void adopt_mode(Execution& x);

/// Runs any instruction in any MODE, after checking that the wave has its registers.
void execute_carefully(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
