#pragma once

#include <cstdint>
#include <optional>

#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {

// Fields of the MODE register.
constexpr uint32_t kModeRounding = 0xf, kModeDenormals = 0xf0;
constexpr uint32_t kModeDx10Clamp = 1 << 8;  ///< Also suppresses arithmetic exceptions.
constexpr uint32_t kModeIeee = 1 << 9;
constexpr unsigned kModeFirstException = 12;
constexpr uint32_t kModeSaturates = 1 << 23;  ///< FP16_OVFL
constexpr uint32_t kModeGprIndex = 1 << 27;

constexpr bool is_single(Kind kind) { return kind == Kind::Float || kind == Kind::PackedFloat; }

/// The two denormal bits that govern a type: 1 keeps them in sources, 2 in results.
constexpr unsigned denormal_mode(uint32_t mode, Kind kind) {
  return mode >> (is_single(kind) ? 4 : 6) & 3;
}
constexpr bool keeps_denormal_sources(uint32_t mode, Kind kind) {
  return (denormal_mode(mode, kind) & 1) != 0;
}
constexpr bool keeps_denormal_results(uint32_t mode, Kind kind) {
  return (denormal_mode(mode, kind) & 2) != 0;
}

/// Whether MODE has M0 added to the numbers of vector registers.
bool indexes_registers(const WaveState& wave);
/// Adds the index in M0 to the operands that M0 names. As on hardware, a source that is then out of
/// range reads v0, and with such a destination the instruction does nothing.
std::optional<Instruction> with_indexed_registers(const WaveState& wave, Instruction in);

/// Call when the wave or its MODE has changed.
void adopt_mode(Execution& x);

inline bool lacks_registers(const WaveState& wave, const Instruction& in) {
  return in.vgprs > wave.vgpr_count || in.agprs > wave.agpr_count;
}

/// Runs any instruction in any MODE, after checking that the wave has its registers.
void execute_carefully(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
