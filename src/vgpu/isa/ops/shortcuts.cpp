// Quick ways for operations that are defined lane by lane elsewhere. Each holds for ordinary values
// in the usual MODE, and leaves the instruction to its handler if an active lane has any other.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/shortcuts.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/reals-inl.h"
#include "vgpu/isa/ops/row_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
namespace {

/// `Special` has the same parameters as `Function`.
template <auto Special, auto Function>
HWY_FLATTEN Step* unless(Execution& x, Step* step) {
  return apply_to_rows<Special, 0>(x, *step, [&x, step](WaveState&, LaneMask special) {
    // Through a pointer, so that it is not inlined once for each size of wave.
    return (special != 0 ? by_handler : kRowSteps<Function>[0].run)(x, step);
  });
}
template <auto Special, auto Function>
constexpr RowStep kUnless[] = {{unless<Special, Function>}};
template <auto Function>
constexpr std::span<const RowStep> kAlways = kRowSteps<Function>;

// What lets one function serve both precisions, F and Double.

template <class T>
using Real = std::conditional_t<std::is_same_v<T, F>, float, double>;
template <class T>
using Vector = std::conditional_t<std::is_same_v<T, F>, F, D>;
/// Of the dword that has the sign and the exponent.
template <class T>
constexpr unsigned kTopFractionBits = kFractionBits<Real<T>> % 32;
template <class T>
constexpr int kBias = std::numeric_limits<Real<T>>::max_exponent - 1;

U top_of(F a) { return bits(a); }
U top_of(Double a) { return a.high; }
F with_top(F, U top) { return as<F>(top); }
Double with_top(Double a, U top) { return {a.low, top}; }

template <auto Function, class T, class... Others>
T lift(T a, Others... others) {
  if constexpr (std::is_same_v<T, F>) {
    return Function(a, others...);
  } else {
    return on_doubles<Function>(a, others...);
  }
}

template <class T>
I exponent(T a) {
  const U stored = hn::ShiftRight<kTopFractionBits<T>>(top_of(a) & splat(INT32_MAX));
  return as<I>(stored - splat(kBias<T>));
}

Flag is_beyond(I value, int limit) {
  return {bits((hn::Set(kI32, limit) - value) | (value + hn::Set(kI32, limit)))};
}
Flag is_zero(F a) { return flag_of(a == hn::Zero(kFloat)); }
Flag is_zero(Double a) { return flag_of((a.low | (a.high + a.high)) == splat(0)); }

template <class... T>
Flag any_not_finite(T... values) {
  return {(flag_of(exponent(values) > hn::Set(kI32, kBias<T>)).signs | ...)};
}
/// Or a NaN.
template <class T>
Flag is_denormal_or_infinite(T a) {
  const I distance = exponent(a);
  const U outside = flag_of(distance > hn::Set(kI32, kBias<T>)).signs |
                    flag_of(distance == hn::Set(kI32, -kBias<T>)).signs;
  return {hn::AndNot(is_zero(a).signs, outside)};
}
template <class... T>
Flag any_nan(T... values) {
  return {(flag_of(hn::IsNaN(values)).signs | ...)};
}

// Conversions.

F from_i32(U a) { return hn::ConvertTo(kFloat, as<I>(a)); }
/// The halves are exact, so only their sum is rounded.
F from_u32(U a) {
  return hn::MulAdd(from_i32(hn::ShiftRight<16>(a)), hn::Set(kFloat, 0x1p16F),
                    from_i32(a & splat(0xffff)));
}
template <unsigned Index>
F from_byte(U a) {
  return from_i32(hn::ShiftRight<8 * Index>(a) & splat(0xff));
}
U to_i32(F a) { return bits(hn::ConvertTo(kI32, hn::IfThenZeroElse(hn::IsNaN(a), a))); }
U to_u32(F a) {
  const F middle = hn::Set(kFloat, 0x1p31F), zero = hn::Zero(kFloat);
  const F positive = hn::IfThenElseZero(a > zero, a);
  return choose(flag_of(positive < middle), to_i32(positive),
                to_i32(positive - middle) ^ splat(1U << 31));
}

Double widened(F a) {
  const F ordered = as<F>(U{_mm256_permute4x64_epi64(bits(a).raw, _MM_SHUFFLE(3, 1, 2, 0))});
  const hn::Half<decltype(kFloat)> half;
  return split(hn::PromoteTo(kDouble, hn::LowerHalf(half, ordered)),
               hn::PromoteTo(kDouble, hn::UpperHalf(half, ordered)));
}
F narrowed(Double a) {
  const hn::Half<decltype(kFloat)> half;
  const F both = hn::Combine(kFloat, hn::DemoteTo(half, second_doubles(a)),
                             hn::DemoteTo(half, first_doubles(a)));
  return as<F>(U{_mm256_permute4x64_epi64(bits(both).raw, _MM_SHUFFLE(3, 1, 2, 0))});
}

// Functions of one vector of floats or doubles.

template <class V>
V down(V a) {
  return hn::Floor(a);
}
template <class V>
V up(V a) {
  return hn::Ceil(a);
}
template <class V>
V toward_zero(V a) {
  return hn::Trunc(a);
}
template <class V>
V to_even(V a) {
  return hn::Round(a);
}
template <class V>
V inverse(V a) {
  return hn::Set(hn::DFromV<V>(), 1) / a;
}
template <class V>
V root(V a) {
  return hn::Sqrt(a);
}
/// The processor gives the second of two zeros, but -0 is the lesser.
template <class V>
V least(V a, V b) {
  return hn::Or(hn::Min(a, b), hn::Min(b, a));
}
template <class V>
V greatest(V a, V b) {
  return hn::And(hn::Max(a, b), hn::Max(b, a));
}

template <class V>
V least_of_three(V a, V b, V c) {
  return hn::Min(hn::Min(a, b), c);
}
template <class V>
V greatest_of_three(V a, V b, V c) {
  return hn::Max(hn::Max(a, b), c);
}
template <class V>
V median(V a, V b, V c) {
  return hn::Max(hn::Min(a, b), hn::Min(hn::Max(a, b), c));
}
F least_of_floats(F a, F b, F c) { return least(least(a, b), c); }
F greatest_of_floats(F a, F b, F c) { return greatest(greatest(a, b), c); }
F median_of_floats(F a, F b, F c) { return greatest(least(a, b), least(greatest(a, b), c)); }

Double inverse_root(Double a) { return lift<inverse<D>>(lift<root<D>>(a)); }
F inverse_root_of_float(F a) { return narrowed(inverse_root(widened(a))); }

/// Where the operand or its reciprocal would be flushed.
Flag is_near_the_ends(F a) {
  const U usual = is_zero(a).signs | any_not_finite(a).signs;
  return {hn::AndNot(usual, is_beyond(exponent(a), kBias<F> - 2).signs)};
}

template <class T>
Flag is_no_exponent(T a, U power) {
  return {is_beyond(as<I>(power), kBias<T> - 1).signs | any_not_finite(a).signs};
}
template <class T>
T scaled(T a, U power) {
  const U top = hn::ShiftLeft<kTopFractionBits<T>>(power + splat(kBias<T>));
  return lift<times<Vector<T>>>(a, with_top(T{}, top));
}

template <class T>
U frexp_exponent(T a) {
  return hn::AndNot(is_zero(a).signs, bits(exponent(a)) + splat(1));
}
template <class T>
T frexp_mantissa(T a) {
  return with_top(a, top_of(a) - hn::ShiftLeft<kTopFractionBits<T>>(frexp_exponent(a)));
}

// Division. Operands of moderate size need no scaling, and neither does a zero numerator.

template <class T>
Flag needs_scaling(T, T denominator, T numerator) {
  constexpr int kModerate = kBias<T> / 3;
  return {is_beyond(exponent(denominator), kModerate).signs |
          hn::AndNot(is_zero(numerator).signs, is_beyond(exponent(numerator), kModerate).signs)};
}

F choose_real(Flag flag, uint32_t bits_if_so, F a) {
  return as<F>(choose(flag, splat(bits_if_so), bits(a)));
}
Double choose_real(Flag flag, uint64_t bits_if_so, Double a) {
  return {choose(flag, splat(bits_if_so), a.low), choose(flag, splat(bits_if_so >> 32), a.high)};
}

template <class T>
Flagged<T> div_scale(T value, T, T numerator) {
  return {choose_real(is_zero(numerator), kInfinity<Real<T>> | kQuietBit<Real<T>>, value),
          {splat(0)}};
}

template <class T>
Step* div_fmas(Execution& x, Step* step) {
  const bool unscales = (x.wave->mask(kVcc) & x.exec()) != 0;
  return unscales ? by_handler(x, step) : on_rows<lift<fused<Vector<T>>, T, T, T>, 0>(x, step);
}
template <class T>
constexpr RowStep kDivFmas[] = {{div_fmas<T>}};

template <class T>
Flag needs_fixing(T quotient, T denominator, T numerator) {
  return {needs_scaling(quotient, denominator, numerator).signs |
          hn::AndNot(is_zero(numerator).signs, any_not_finite(quotient).signs)};
}
template <class T>
T div_fixup(T quotient, T denominator, T numerator) {
  const T value = choose_real(is_zero(numerator), 0, quotient);
  const U sign = splat(1U << 31);
  return with_top(
      value, hn::AndNot(sign, top_of(value)) | ((top_of(denominator) ^ top_of(numerator)) & sign));
}

// Integers.

Wide pk_mov(FloatPair a, FloatPair b) { return {a.low, b.low}; }
U count_bits(U a, U addend) { return hn::PopulationCount(a) + addend; }
U add_16(U a, U b) { return (a + b) & splat(0xffff); }
U subtract_16(U a, U b) { return (a - b) & splat(0xffff); }
U multiply_16(U a, U b) { return (a * b) & splat(0xffff); }
U multiply_add_16(U a, U b, U c) { return add_16(a * b, c); }

// Operations that depend on the lane.

/// Calls `compute(piece)` for each piece of the result.
template <class Compute>
HWY_INLINE Step* by_piece(Execution& x, Step* step, Compute compute) {
  uint32_t* const row = step->results[0].in(x);
  for (size_t half = 0; half < x.wave->lane_count / kHalfLanes; ++half) {
    HalfRow values;
    WAVESTEP_EACH_PIECE_OF_HALF(i) values[i] = compute(half * kPieces / 2 + i);
    write_half<1>(&values, &row, half, x.wave->scalars[kExec + half]);
  }
  return next(x, step);
}

template <unsigned FirstLane>
HWY_FLATTEN Step* mbcnt(Execution& x, Step* step) {
  static constexpr Row kLowerLanes = [] {
    Row lower{};
    for (unsigned lane = 0; lane < kLanes; ++lane) lower[lane] = first_lanes(lane) >> FirstLane;
    return lower;
  }();
  const Row &mask = step->sources[0].row(x), &addend = step->sources[1].row(x);
  return by_piece(x, step, [&](unsigned piece) HWY_ATTR {
    return count_bits(piece_of(mask, piece) & piece_of(kLowerLanes, piece),
                      piece_of(addend, piece));
  });
}
template <unsigned FirstLane>
constexpr RowStep kMbcnt[] = {{mbcnt<FirstLane>}};

HWY_FLATTEN Step* bpermute(Execution& x, Step* step) {
  const WaveState& wave = *x.wave;
  if (wave.lane_count != wave.arch->wave_size) return by_handler(x, step);
  const Row &addresses = step->sources[0].row(x), &data = step->sources[1].row(x);
  // An inactive lane offers zero.
  Row& offered = x.temporaries[kFirstBroadcast];
  for (unsigned piece = 0; piece < wave.lane_count / kPieceLanes; ++piece) {
    const U active = spread(wave.scalars[kExec + piece / (kPieces / 2)], piece % (kPieces / 2));
    set_piece(offered, piece, by_signs(active, piece_of(data, piece), splat(0)));
  }
  const U offset = splat(step->instruction->offset), within = splat(4 * (wave.lane_count - 1));
  return by_piece(x, step, [&](unsigned piece) HWY_ATTR {
    return hn::GatherOffset(kU32, offered.data(),
                            as<I>((piece_of(addresses, piece) + offset) & within));
  });
}
constexpr RowStep kBpermute[] = {{bpermute}};

struct Shortcut {
  std::string_view name;
  std::span<const RowStep> steps;
};

template <class T, class V = Vector<T>>
constexpr Shortcut kEitherPrecision[] = {
    {"v_floor", kUnless<any_not_finite<T>, lift<down<V>, T>>},
    {"v_ceil", kUnless<any_not_finite<T>, lift<up<V>, T>>},
    {"v_trunc", kUnless<any_not_finite<T>, lift<toward_zero<V>, T>>},
    {"v_rndne", kUnless<any_not_finite<T>, lift<to_even<V>, T>>},
    {"v_sqrt", kUnless<is_denormal_or_infinite<T>, lift<root<V>, T>>},
    {"v_ldexp", kUnless<is_no_exponent<T>, scaled<T>>},
    {"v_frexp_exp_i32", kUnless<is_denormal_or_infinite<T>, frexp_exponent<T>>},
    {"v_frexp_mant", kUnless<is_denormal_or_infinite<T>, frexp_mantissa<T>>},
    {"v_div_scale", kUnless<needs_scaling<T>, div_scale<T>>},
    {"v_div_fmas", kDivFmas<T>},
    {"v_div_fixup", kUnless<needs_fixing<T>, div_fixup<T>>},
};

constexpr Shortcut kOthers[] = {
    {"v_cvt_f32_i32", kAlways<from_i32>},
    {"v_cvt_f32_u32", kAlways<from_u32>},
    {"v_cvt_f32_ubyte0", kAlways<from_byte<0>>},
    {"v_cvt_f32_ubyte1", kAlways<from_byte<1>>},
    {"v_cvt_f32_ubyte2", kAlways<from_byte<2>>},
    {"v_cvt_f32_ubyte3", kAlways<from_byte<3>>},
    {"v_cvt_i32_f32", kAlways<to_i32>},
    {"v_cvt_u32_f32", kAlways<to_u32>},
    {"v_cvt_f64_f32", kAlways<widened>},
    {"v_cvt_f32_f64", kAlways<narrowed>},
    {"v_min_f32", kUnless<any_nan<F, F>, least<F>>},
    {"v_max_f32", kUnless<any_nan<F, F>, greatest<F>>},
    {"v_min3_f32", kUnless<any_nan<F, F, F>, least_of_floats>},
    {"v_max3_f32", kUnless<any_nan<F, F, F>, greatest_of_floats>},
    {"v_med3_f32", kUnless<any_nan<F, F, F>, median_of_floats>},
    {"v_min_f64", kUnless<any_not_finite<Double, Double>, lift<least<D>, Double, Double>>},
    {"v_max_f64", kUnless<any_not_finite<Double, Double>, lift<greatest<D>, Double, Double>>},
    {"v_rcp_f32", kUnless<is_near_the_ends, inverse<F>>},
    {"v_rcp_iflag_f32", kUnless<is_near_the_ends, inverse<F>>},
    {"v_rsq_f32", kUnless<is_denormal_or_infinite<F>, inverse_root_of_float>},
    {"v_rcp_f64", kAlways<lift<inverse<D>, Double>>},
    {"v_rsq_f64", kAlways<inverse_root>},

    {"v_mbcnt_lo_u32_b32", kMbcnt<0>},
    {"v_mbcnt_hi_u32_b32", kMbcnt<32>},
    {"ds_bpermute_b32", kBpermute},
    {"v_pk_mov_b32", kAlways<pk_mov>},
    {"v_bcnt_u32_b32", kAlways<count_bits>},
    {"v_min3_i32", kAlways<least_of_three<I>>},
    {"v_min3_u32", kAlways<least_of_three<U>>},
    {"v_max3_i32", kAlways<greatest_of_three<I>>},
    {"v_max3_u32", kAlways<greatest_of_three<U>>},
    {"v_med3_i32", kAlways<median<I>>},
    {"v_med3_u32", kAlways<median<U>>},
    {"v_add_u16", kAlways<add_16>},
    {"v_sub_u16", kAlways<subtract_16>},
    {"v_mul_lo_u16", kAlways<multiply_16>},
    {"v_mad_u16", kAlways<multiply_add_16>},
    {"v_mad_legacy_u16", kAlways<multiply_add_16>},
};

}  // namespace

void add_shortcuts_for_target(Catalogue& catalogue) {
  const auto add = [&](std::span<const Shortcut> shortcuts, std::string_view suffix) {
    for (const Shortcut& shortcut : shortcuts)
      catalogue.add_shortcut(std::string(shortcut.name).append(suffix), shortcut.steps);
  };
  add(kEitherPrecision<F>, "_f32");
  add(kEitherPrecision<Double>, "_f64");
  add(kOthers, "");
}
#else
void add_shortcuts_for_target(Catalogue&) {}
#endif

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_shortcuts_for_target);

void add_shortcuts(Catalogue& catalogue) {
  HWY_DYNAMIC_DISPATCH(add_shortcuts_for_target)(catalogue);
}

}  // namespace wavestep::vgpu
#endif
