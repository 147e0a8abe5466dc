#pragma once

#include <cstdint>

namespace wavestep::vgpu {

/// A float of eight bits, as CDNA3 has them: no infinity, and a NaN in the place of minus zero.
struct ByteFloat {
  static constexpr uint32_t kSign = 0x80, kNan = 0x80, kGreatest = 0x7f;

  unsigned fraction_bits;
  unsigned bias;

  /// How much further up a float keeps its exponent and fraction.
  constexpr unsigned shift() const { return 23 - fraction_bits; }
  /// What to add to the shifted bits of a normal number to make them a float's.
  constexpr uint32_t rebias() const { return (127 - bias) << 23; }
  constexpr uint32_t least_normal() const { return 1U << fraction_bits; }
  constexpr float least_denormal() const { return 1.0F / (1U << (bias + fraction_bits - 1)); }
};

constexpr ByteFloat kFp8{3, 8}, kBf8{2, 16};

}  // namespace wavestep::vgpu
