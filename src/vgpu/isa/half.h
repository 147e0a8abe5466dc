#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace wavestep::vgpu {

/// IEEE binary16. Arithmetic is done in a wider type and rounded once, on the way back.
struct Half {
  static constexpr uint16_t kSign = 0x8000, kInfinity = 0x7c00, kQuiet = 0x200;

  uint16_t bits;

  Half() = default;

  /// Rounds as the host is set to.
  Half(double value) : bits(std::signbit(value) ? kSign : 0) {
    const auto raw = std::bit_cast<uint64_t>(value);
    if (!std::isfinite(value)) {
      bits |= kInfinity | (std::isnan(value) ? kQuiet | (raw >> 42 & 0x3ff) : 0);
      return;
    }
    // Adding a number whose last place is the half's makes the host do the rounding.
    const uint64_t exponent = std::clamp<uint64_t>(raw >> 52 & 0x7ff, 1023 - 14, 1023 + 16);
    const double pivot = std::copysign(std::bit_cast<double>((exponent + 42) << 52), value);
    const uint64_t units = std::bit_cast<uint64_t>(value + pivot) - std::bit_cast<uint64_t>(pivot);
    const uint64_t magnitude = ((exponent - (1023 - 14)) << 10) + units;
    bits |= magnitude < kInfinity ? magnitude : overflow(value < 0);
  }

  operator float() const {
    const uint32_t sign = (bits & kSign) << 16, magnitude = bits & ~kSign;
    if (magnitude >= kInfinity) return std::bit_cast<float>(sign | 0x7f800000 | magnitude << 13);
    if (magnitude >= 0x400) return std::bit_cast<float>(sign | ((magnitude << 13) + (112 << 23)));
    return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(magnitude * 0x1p-24F));
  }

 private:
  static uint16_t overflow(bool negative) {
    // Only the SSE unit follows the wave's MODE, so fegetround would not tell.
    volatile float largest = negative ? -0x1p127F : 0x1p127F;
    return std::isinf(largest * 4) ? kInfinity : kInfinity - 1;
  }
};

/// The upper half of a float.
struct BrainFloat {
  uint16_t bits;

  BrainFloat() = default;

  /// Always rounds to nearest even.
  BrainFloat(float value) {
    constexpr uint32_t kQuiet = 0x400000;
    const auto raw = std::bit_cast<uint32_t>(value);
    bits = (std::isnan(value) ? raw | kQuiet : raw + 0x7fff + (raw >> 16 & 1)) >> 16;
  }

  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace wavestep::vgpu
