#include "vgpu/isa/ops/byte_floats.h"

#include <optional>

#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

float widen(ByteFloat format, u8 bits) {
  if (bits == ByteFloat::kNan) return std::numeric_limits<float>::quiet_NaN();
  const u32 magnitude = bits & ByteFloat::kGreatest;
  const float value = magnitude < format.least_normal()
                          ? static_cast<float>(magnitude) * format.least_denormal()
                          : from_bits<float>((magnitude << format.shift()) + format.rebias());
  return (bits & ByteFloat::kSign) != 0 ? -value : value;
}

/// Rounds to nearest even or, given `noise`, up with a likelihood that is the fraction lost.
u8 narrow(ByteFloat format, float value, bool saturates, std::optional<u32> noise = {}) {
  if (is_nan(value)) return ByteFloat::kNan;
  // The result, with as many bits after the point as a float has more.
  u32 exact = magnitude_of(value) - format.rebias();
  const int below_normal = static_cast<int>(format.rebias() >> 23) + 1 - exponent_of(value);
  if (below_normal > 0) {
    const u32 significand = magnitude_of(value) % kLeastNormal<float> + kLeastNormal<float>;
    const unsigned lost = std::min(below_normal, 31);
    exact = significand >> lost | (significand % (1U << lost) != 0 && !noise);
  }
  const unsigned point = format.shift();
  exact += noise ? *noise >> (32 - point) : (1U << (point - 1)) - 1 + (exact >> point & 1);
  const u32 magnitude = exact >> point;
  if (magnitude == 0) return 0;
  if (magnitude > ByteFloat::kGreatest && !saturates) return ByteFloat::kNan;
  return std::min(magnitude, ByteFloat::kGreatest) | (is_negative(value) ? ByteFloat::kSign : 0);
}

template <ByteFloat Format, bool Saturates>
struct NarrowTwo {
  u16 operator()(float a, float b) const {
    return narrow(Format, a, Saturates) | narrow(Format, b, Saturates) << 8;
  }
};

template <ByteFloat Format, bool Saturates>
struct NarrowAtRandom {
  u32 operator()(float a, u32 noise) const { return narrow(Format, a, Saturates, noise); }
};

/// MODE.FP16_OVFL says whether what is too large saturates.
template <template <ByteFloat, bool> class Function, ByteFloat Format>
constexpr Operation narrowing(std::string_view name, unsigned traits) {
  Operation operation = lanewise(name, Function<Format, false>{}, traits);
  operation.handler = [](Execution& x, const Instruction& in) {
    if ((x.wave->mode & kModeSaturates) != 0)
      return execute_lanewise<Function<Format, true>>(x, in);
    execute_lanewise<Function<Format, false>>(x, in);
  };
  return operation;
}

template <ByteFloat Format>
struct WidenOne {
  float operator()(u32 a) const { return widen(Format, a); }
};

template <ByteFloat Format>
struct WidenTwo {
  Packed<float> operator()(u32 a) const { return {widen(Format, a), widen(Format, a >> 8)}; }
};

constexpr Operation kOperations[] = {
    lanewise("f32_fp8", WidenOne<kFp8>{}),
    lanewise("f32_bf8", WidenOne<kBf8>{}),
    lanewise("pk_f32_fp8", WidenTwo<kFp8>{}),
    lanewise("pk_f32_bf8", WidenTwo<kBf8>{}),
    narrowing<NarrowTwo, kFp8>("pk_fp8_f32", KeepsHalf),
    narrowing<NarrowTwo, kBf8>("pk_bf8_f32", KeepsHalf),
    narrowing<NarrowAtRandom, kFp8>("sr_fp8_f32", KeepsBytes),
    narrowing<NarrowAtRandom, kBf8>("sr_bf8_f32", KeepsBytes),
};

}  // namespace

void add_byte_floats(Catalogue& catalogue) { catalogue.add("v_cvt_", kOperations, ""); }

}  // namespace wavestep::vgpu
