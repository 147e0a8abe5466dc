// The arithmetic on halves that programs spend their time in. It is done in floats, which have more
// than twice the bits, so that rounding a sum or a product twice does no harm.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/vector_half.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/halves-inl.h"
#include "vgpu/isa/ops/reals-inl.h"
#include "vgpu/isa/ops/row_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

using OneHalf = One<Kind::Half>;
using HalfPair = One<Kind::PackedHalf>;

template <class T>
F low(T a) {
  return widen_half(a.bits & splat(0xffff));
}
F high(HalfPair a) { return widen_half(hn::ShiftRight<16>(a.bits)); }
OneHalf to_half(F a) { return {narrow_to_half(a)}; }

template <auto Function, class... Halves>
OneHalf on_one(Halves... operands) {
  return to_half(Function(low(operands)...));
}

template <auto Function, class... Pairs>
HalfPair on_both(Pairs... operands) {
  return {narrow_to_half(Function(low(operands)...)) |
          hn::ShiftLeft<16>(narrow_to_half(Function(high(operands)...)))};
}

F difference(F a, F b) { return a - b; }
F reversed_difference(F a, F b) { return b - a; }

/// The product is exact. If the sum is not, its last bit is made odd, which settles a later tie.
F fused_to_odd(F a, F b, F c) {
  const F product = times(a, b), total = sum(product, c), from_c = total - product;
  const F lost = (product - (total - from_c)) + (c - from_c);
  const U toward_zero = bits(total) + sign_of(bits(lost) ^ bits(total));
  return hn::IfThenElse(hn::Abs(lost) > hn::Zero(kFloat), as<F>(toward_zero | splat(1)), total);
}

/// IEEE's minNum and maxNum, on the bits of halves.
template <bool Greatest>
U extreme(U a, U b) {
  const auto is_above = [](U half, u32 limit) HWY_ATTR {
    return flag_of(as<I>(half & splat(0x7fff)) > hn::Set(kI32, limit));
  };
  const auto is_signalling = [&](U half) HWY_ATTR {
    return Flag{hn::AndNot(hn::ShiftLeft<22>(half), is_above(half, Half::kInfinity).signs)};
  };
  const auto rank = [](U half) HWY_ATTR {
    const U top = hn::ShiftLeft<16>(half);
    return as<I>(top ^ hn::ShiftRight<1>(sign_of(top)));
  };
  U result = choose(flag_of(Greatest ? rank(a) < rank(b) : rank(b) < rank(a)), b, a);
  result = choose(is_above(a, Half::kInfinity), b, choose(is_above(b, Half::kInfinity), a, result));
  result = choose(is_signalling(b), b | splat(Half::kQuiet), result);
  return choose(is_signalling(a), a | splat(Half::kQuiet), result) & splat(0xffff);
}

template <bool Greatest>
OneHalf extreme_of_one(OneHalf a, OneHalf b) {
  return {extreme<Greatest>(a.bits, b.bits)};
}

template <bool Greatest>
HalfPair extreme_of_both(HalfPair a, HalfPair b) {
  const U upper = extreme<Greatest>(hn::ShiftRight<16>(a.bits), hn::ShiftRight<16>(b.bits));
  return {extreme<Greatest>(a.bits, b.bits) | hn::ShiftLeft<16>(upper)};
}

OneHalf fused_to_half(F a, F b, F c) { return to_half(fused(a, b, c)); }
HalfPair pack(OneHalf a, OneHalf b) {
  return {(a.bits & splat(0xffff)) | hn::ShiftLeft<16>(b.bits)};
}

F dot(HalfPair a, HalfPair b, F c) { return fused(high(a), high(b), fused(low(a), low(b), c)); }

/// Of one float within a dword, whose fields have these bits.
U flush(U value, u32 exponent, u32 magnitude) {
  return hn::IfThenElse((value & splat(exponent)) == splat(0), value & splat(~magnitude), value);
}
F flush(F a) { return as<F>(flush(bits(a), kInfinity<float>, ~kSignBit<float>)); }
HalfPair flush(HalfPair a) {
  return {flush(flush(a.bits, 0x7c00, 0x7fff), 0x7c000000, 0x7fff0000)};
}

/// CDNA flushes denormals here, whatever MODE says.
F flushing_dot(HalfPair a, HalfPair b, F c) { return flush(dot(flush(a), flush(b), flush(c))); }

template <auto Function>
constexpr auto kOfTwo = on_one<Function, OneHalf, OneHalf>;
constexpr auto kFma = on_one<fused_to_odd, OneHalf, OneHalf, OneHalf>;
constexpr auto kPackedFma = on_both<fused_to_odd, HalfPair, HalfPair, HalfPair>;

constexpr Operation kOperations[] = {
    row<low<OneHalf>>("v_cvt_f32_f16"),
    row<to_half>("v_cvt_f16_f32"),
    row<pack>("v_pack_b32_f16"),

    row<kOfTwo<sum<F>>>("v_add_f16"),
    row<kOfTwo<difference>>("v_sub_f16"),
    row<kOfTwo<reversed_difference>>("v_subrev_f16"),
    row<kOfTwo<times<F>>>("v_mul_f16"),
    row<extreme_of_one<false>>("v_min_f16"),
    row<extreme_of_one<true>>("v_max_f16"),
    row<kFma>("v_fma_f16", KeepsHalf),
    row<kFma>("v_fmac_f16", Accumulates),
    row<kFma>("v_fmaak_f16", LiteralAddend),
    row<kFma>("v_fmamk_f16", LiteralFactor),
    row<kFma>("v_fma_legacy_f16"),
    row<fused_to_half>("v_fma_mixlo_f16", MixesPrecision | KeepsHalf),
    row<fused_to_half>("v_fma_mixhi_f16", MixesPrecision | KeepsHalf | HighHalf),

    row<on_both<sum<F>, HalfPair, HalfPair>>("v_pk_add_f16"),
    row<on_both<times<F>, HalfPair, HalfPair>>("v_pk_mul_f16"),
    row<extreme_of_both<false>>("v_pk_min_f16"),
    row<extreme_of_both<true>>("v_pk_max_f16"),
    row<kPackedFma>("v_pk_fma_f16"),
    row<kPackedFma>("v_pk_fmac_f16", Accumulates),

    row<dot>("v_dot2_f32_f16"),
    row<dot>("v_dot2c_f32_f16", Accumulates),
    row<flushing_dot>("v_dot2_f32_f16_flushing"),
    row<flushing_dot>("v_dot2c_f32_f16_flushing", Accumulates),
};

}  // namespace

void add_halves_for_target(Catalogue& catalogue) { catalogue.add(kOperations); }

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_halves_for_target);

void add_vector_half(Catalogue& catalogue) {
  HWY_DYNAMIC_DISPATCH(add_halves_for_target)(catalogue);
}

}  // namespace wavestep::vgpu
#endif
