// Exponential, logarithm, sine and cosine. Each is a Taylor series in doubles, long enough that the
// float is nearly always the nearest one. Nothing is fused, so every processor gives the same bits.

#include <numbers>

#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/signature.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/transcendental.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kReals;
constexpr hn::ScalableTag<u64> kWords;
using Real = hn::Vec<decltype(kReals)>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLeastNormalFloat = std::numeric_limits<float>::min();
/// Added to a small whole number, it leaves that number in the low bits.
constexpr double kPivot = 0x1p52;
constexpr int kFractionBits = 52, kBias = 1023;

HWY_INLINE Real real(double value) { return hn::Set(kReals, value); }
HWY_INLINE Real nearest_whole(Real a) { return hn::Floor(a + real(0.5)); }

/// Each coefficient comes of the one before it and its own index.
template <size_t Count, class Next>
constexpr std::array<double, Count> series(double first, Next next) {
  std::array<double, Count> terms{first};
  for (size_t n = 1; n < Count; ++n) terms[n] = next(terms[n - 1], static_cast<double>(n));
  return terms;
}

template <size_t Count>
HWY_INLINE Real polynomial(const std::array<double, Count>& terms, Real a) {
  Real sum = real(terms.back());
#pragma GCC unroll 16
  for (size_t n = Count - 1; n > 0; --n) sum = sum * a + real(terms[n - 1]);
  return sum;
}

/// Denormal results are flushed.
HWY_INLINE Real exp_base_2(Real a) {
  static constexpr auto kTerms =
      series<10>(1, [](double last, double n) { return last * std::numbers::ln2 / n; });
  const Real whole = nearest_whole(a);
  const auto power =
      hn::ShiftLeft<kFractionBits>(hn::BitCast(kWords, whole + real(kPivot + kBias)));
  const Real value = polynomial(kTerms, a - whole) * hn::BitCast(kReals, power);
  const Real beyond = hn::IfThenElse(a >= real(128), real(kInfinity), a + a);
  return hn::IfThenZeroElse(a < real(-126), hn::IfThenElse(a < real(128), value, beyond));
}

/// Denormal sources are flushed.
HWY_INLINE Real log_base_2(Real a) {
  static constexpr auto kTerms = series<7>(2 * std::numbers::log2e, [](double last, double n) {
    return last * (2 * n - 1) / (2 * n + 1);
  });
  // The exponent that leaves a fraction closest to one.
  const auto exponent =
      hn::ShiftRight<kFractionBits>(hn::BitCast(kWords, a * real(std::numbers::sqrt2)));
  const Real power = hn::BitCast(kReals, hn::ShiftLeft<kFractionBits>(exponent));
  const Real whole = hn::Or(hn::BitCast(kReals, exponent), real(kPivot)) - real(kPivot + kBias);
  const Real ratio = (a - power) / (a + power);
  Real value = whole + ratio * polynomial(kTerms, ratio * ratio);
  value = hn::IfThenElse(a < real(kInfinity), value, a + a);
  value = hn::IfThenElse(a < real(0), real(-std::numeric_limits<double>::quiet_NaN()), value);
  return hn::IfThenElse(hn::Abs(a) < real(kLeastNormalFloat), real(-kInfinity), value);
}

/// Of at most a quarter turn.
HWY_INLINE Real sine_near_zero(Real turns) {
  constexpr double kTurn = 2 * std::numbers::pi;
  static constexpr auto kTerms = series<8>(
      kTurn, [](double last, double n) { return -last * kTurn * kTurn / (2 * n * (2 * n + 1)); });
  return turns * polynomial(kTerms, turns * turns);
}

// The argument is in turns, so it can be reduced exactly.
HWY_INLINE Real sine(Real turns) {
  const Real part = turns - nearest_whole(turns);
  const Real mirrored = hn::CopySignToAbs(real(0.5), part) - part;
  return sine_near_zero(hn::IfThenElse(hn::Abs(part) > real(0.25), mirrored, part));
}

HWY_INLINE Real cosine(Real turns) {
  return sine_near_zero(real(0.25) - hn::Abs(turns - nearest_whole(turns)));
}

template <Real (*Function)(Real), class T>
HWY_FLATTEN void approximate(Execution& x, const Instruction& in) {
  constexpr bool kOfHalves = std::is_same_v<T, Half>;
  constexpr hn::Rebind<float, decltype(kReals)> kNarrow;
  const Row& source = x.read(in, 0);
  const unsigned lanes = x.wave->lane_count;
  alignas(Row) std::array<float, kLanes> values{};
  for (unsigned piece = 0; piece < lanes / kPieceLanes; ++piece) {
    const U bits = piece_of(source, piece);
    hn::Store(kOfHalves ? widen_half(bits & splat(0xffff)) : hn::BitCast(kFloat, bits), kFloat,
              &values[piece * kPieceLanes]);
  }
  for (unsigned lane = 0; lane < lanes; lane += hn::MaxLanes(kReals)) {
    const Real result = Function(hn::PromoteTo(kReals, hn::Load(kNarrow, &values[lane])));
#if HWY_TARGET == HWY_AVX2
    hn::Store(hn::DemoteTo(kNarrow, result), kNarrow, &values[lane]);
#else
    values[lane] = static_cast<float>(hn::GetLane(result));  // DemoteTo would lose infinities.
#endif
  }
  Row result;
  for (unsigned piece = 0; piece < kPieces; ++piece) {
    const F value = hn::Load(kFloat, &values[piece * kPieceLanes]);
    set_piece(result, piece, kOfHalves ? narrow_to_half(value) : hn::BitCast(kU32, value));
  }
  x.write(in, result);
}

template <class T, Type Operand = kTypeOf<T>>
constexpr Operation kFunctions[] = {
    {"exp", approximate<exp_base_2, T>, Operand, {Operand}},
    {"log", approximate<log_base_2, T>, Operand, {Operand}},
    {"sin", approximate<sine, T>, Operand, {Operand}},
    {"cos", approximate<cosine, T>, Operand, {Operand}},
};

}  // namespace

void add_transcendental_for_target(Catalogue& catalogue) {
  catalogue.add("v_", kFunctions<Half>, "_f16");
  catalogue.add("v_", kFunctions<float>, "_f32");
  catalogue.add("v_", std::span(kFunctions<float>).first(2), "_legacy_f32");
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_transcendental_for_target);

void add_transcendental(Catalogue& catalogue) {
  HWY_DYNAMIC_DISPATCH(add_transcendental_for_target)(catalogue);
}

}  // namespace wavestep::vgpu
#endif
