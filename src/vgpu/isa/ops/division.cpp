// The steps from which compilers build an exact division, and the argument reduction of sin and
// cos.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

/// The power of two by which operands are moved away from the ends of the range.
template <class T>
constexpr T kScale = sizeof(T) == 4 ? 0x1p64 : 0x1p128;

template <class T>
struct Scaled {
  T value;
  bool quotient_changes = false;  ///< Only one operand is scaled, so v_div_fmas must undo it.
};

/// `value` is the denominator or the numerator.
template <class T>
Scaled<T> scale_for_division(T value, T denominator, T numerator) {
  constexpr int kHugeRatio = sizeof(T) == 4 ? 96 : 768, kTinyExponent = sizeof(T) == 4 ? 23 : 53;
  constexpr T kLeast = std::numeric_limits<T>::min();
  // v_div_fixup supplies these quotients, and a NaN gets there without raising an exception.
  if (numerator == 0 || denominator == 0 || std::isinf(numerator) || std::isinf(denominator)) {
    return {std::numeric_limits<T>::quiet_NaN()};
  }
  if (exponent_of(numerator) - exponent_of(denominator) >= kHugeRatio) {
    return {value == denominator ? value * kScale<T> : value, true};
  }
  if (exponent_of(denominator) == 0) return {value * kScale<T>};
  const bool tiny_quotient = std::abs(numerator) / kLeast < std::abs(denominator);
  if (std::abs(denominator) > 1 / kLeast) {
    return {!tiny_quotient || value == denominator ? value / kScale<T> : value, tiny_quotient};
  }
  if (tiny_quotient) return {value == numerator ? value * kScale<T> : value, true};
  return {exponent_of(numerator) <= kTinyExponent ? value * kScale<T> : value};
}

template <class T>
void div_scale(Execution& x, const Instruction& in) {
  const LaneSources sources(x, in);
  LaneResults results;
  LaneMask changed = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const Scaled<T> scaled = scale_for_division(sources.get<T>(0, lane), sources.get<T>(1, lane),
                                                sources.get<T>(2, lane));
    results.set(lane, scaled.value);
    changed |= LaneMask{scaled.quotient_changes} << lane;
  }
  results.commit(x, in);
  x.wave->set_mask(in.scalar, changed & x.exec());
}

/// a * b + c, scaled back and rounded only once even where the result is denormal.
template <class T>
T fuse_and_unscale(T a, T b, T c) {
  const T sum = std::fma(a, b, c);
  if (std::abs(c) >= 1) return sum * kScale<T>;
  // A nudge towards what the rounding lost settles a tie that is not really one.
  const T lost = std::fma(a, b, c - sum);
  const long double nudge = lost == 0 ? 0 : std::copysign(sum * 0x1p-60L, lost);
  return static_cast<T>((sum + nudge) / kScale<T>);
}

template <class T>
void div_fmas(Execution& x, const Instruction& in) {
  const LaneSources sources(x, in);
  const LaneMask scaled = x.wave->mask(kVcc);
  LaneResults results;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const T a = sources.get<T>(0, lane), b = sources.get<T>(1, lane), c = sources.get<T>(2, lane);
    results.set(lane, has_lane(scaled, lane) ? fuse_and_unscale(a, b, c) : std::fma(a, b, c));
  }
  results.commit(x, in);
}

/// Gives the quotient its sign, and replaces it where the iteration cannot have worked.
template <class T>
struct DivFixup {
  T operator()(T quotient, T denominator, T numerator) const {
    constexpr int kVanishingRatio = sizeof(T) == 8 ? -1075 : -150;
    if (is_nan(numerator)) return quieted(numerator);
    if (is_nan(denominator)) return quieted(denominator);
    const bool infinite = denominator == 0 || magnitude_of(numerator) == kInfinity<T>;
    const bool zero = numerator == 0 || magnitude_of(denominator) == kInfinity<T>;
    if (infinite && zero) return from_bits<T>(kSignBit<T> | kInfinity<T> | kQuietBit<T>);

    BitsOf<T> magnitude = std::min(magnitude_of(quotient), kInfinity<T>);
    if (zero || exponent_of(numerator) - exponent_of(denominator) < kVanishingRatio) magnitude = 0;
    if (infinite) magnitude = kInfinity<T>;
    return from_bits<T>(magnitude | ((to_bits(numerator) ^ to_bits(denominator)) & kSignBit<T>));
  }
};

/// The first 1201 bits of 2/pi after the point.
constexpr std::array<u64, 19> kTwoOverPi = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

/// A 53-bit segment of 2/pi, starting from the bits that matter for an argument of this size.
double trig_preop(double argument, u32 segment) {
  constexpr int kSegmentBits = 53, kFirstLargeExponent = 1077, kScaledExponent = 1968;
  const int exponent = exponent_of(argument);
  const int first =
      static_cast<int>(segment & 31) * kSegmentBits + std::max(exponent - kFirstLargeExponent, 0);
  const auto word = [](size_t index) { return index < kTwoOverPi.size() ? kTwoOverPi[index] : 0; };
  const u64 bits = word(first / 64) << first % 64 | word(first / 64 + 1) >> 1 >> (63 - first % 64);
  return std::ldexp(static_cast<double>(bits >> (64 - kSegmentBits)),
                    (exponent >= kScaledExponent ? 128 : 0) - kSegmentBits - first);
}

template <class T, Type Operand = kTypeOf<T>>
constexpr Operation kSteps[] = {
    {"scale", div_scale<T>, Operand, {Operand, Operand, Operand}, WritesMask},
    {"fmas", div_fmas<T>, Operand, {Operand, Operand, Operand}},
    lanewise("fixup", DivFixup<T>{}),
};

constexpr Operation kOthers[] = {
    lanewise("v_div_fixup_f16", DivFixup<Half>{}, KeepsHalf),
    lanewise("v_div_fixup_legacy_f16", DivFixup<Half>{}),
    lanewise("v_trig_preop_f64", [](double a, u32 segment) { return trig_preop(a, segment); }),
};

}  // namespace

void add_division(Catalogue& catalogue) {
  catalogue.add("v_div_", kSteps<float>, "_f32");
  catalogue.add("v_div_", kSteps<double>, "_f64");
  catalogue.add(kOthers);
}

}  // namespace wavestep::vgpu
