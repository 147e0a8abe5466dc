// The arithmetic that programs spend their time in, written with Highway.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/signature.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/vector_core.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/reals-inl.h"
#include "vgpu/isa/ops/row_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

U mov(U a) { return a; }
U bit_not(U a) { return hn::Not(a); }
U bit_and(U a, U b) { return a & b; }
U bit_or(U a, U b) { return a | b; }
U bit_xor(U a, U b) { return a ^ b; }
U xnor(U a, U b) { return hn::Not(a ^ b); }
U or3(U a, U b, U c) { return a | b | c; }
U xor3(U a, U b, U c) { return a ^ b ^ c; }
U and_or(U a, U b, U c) { return (a & b) | c; }
U bfi(U mask, U a, U b) { return (mask & a) | hn::AndNot(mask, b); }

U lshlrev(U count, U a) { return a << (count & splat(31)); }
U lshrrev(U count, U a) { return a >> (count & splat(31)); }
U ashrrev(U count, U a) { return bits(as<I>(a) >> as<I>(count & splat(31))); }
U lshl_add(U a, U count, U b) { return lshlrev(count, a) + b; }
U lshl_or(U a, U count, U b) { return lshlrev(count, a) | b; }
U add_lshl(U a, U b, U count) { return lshlrev(count, a + b); }
Short lshlrev_b16(Short count, Short a) {
  return {(a.bits << (count.bits & splat(15))) & splat(0xffff)};
}
Short lshrrev_b16(Short count, Short a) {
  return {(a.bits & splat(0xffff)) >> (count.bits & splat(15))};
}
U bfe_u32(U a, U offset, U width) {
  return lshrrev(offset, a) & (lshlrev(width, splat(1)) - splat(1));
}
U bfe_i32(U a, U offset, U width) {
  const U field = lshlrev(width, splat(1)), sign = hn::ShiftRight<1>(field);
  return ((ashrrev(offset, a) & (field - splat(1))) ^ sign) - sign;
}
/// The bits of `high` that a right shift brings into `low`.
U alignbit(U high, U low, U count) {
  return lshrrev(count, low) | lshlrev(hn::Not(count), high + high);
}

U add(U a, U b) { return a + b; }
template <class V>
V sub(V a, V b) {
  return a - b;
}
template <class V>
V subrev(V a, V b) {
  return b - a;
}
U mul(U a, U b) { return a * b; }
template <class V>
V min(V a, V b) {
  return hn::Min(a, b);
}
template <class V>
V max(V a, V b) {
  return hn::Max(a, b);
}
U add3(U a, U b, U c) { return a + b + c; }
U xad(U a, U b, U c) { return (a ^ b) + c; }

U mul_u24(U a, U b) { return (a & splat(0xffffff)) * (b & splat(0xffffff)); }
U mad_u24(U a, U b, U c) { return mul_u24(a, b) + c; }
U signed_24(U a) { return ashrrev(splat(8), hn::ShiftLeft<8>(a)); }
U mul_i24(U a, U b) { return signed_24(a) * signed_24(b); }
U mad_i24(U a, U b, U c) { return mul_i24(a, b) + c; }

U cndmask(U a, U b, Flag chosen) { return choose(chosen, b, a); }

/// In the top bit.
U carry_of(U a, U b, U sum) { return (a & b) | hn::AndNot(sum, a | b); }
U borrow_of(U a, U b, U difference) { return carry_of(hn::Not(a), b, hn::Not(difference)); }

HWY_INLINE Flagged<U> add_co(U a, U b) { return {a + b, less_u32(a + b, a)}; }
HWY_INLINE Flagged<U> sub_co(U a, U b) { return {a - b, less_u32(a, b)}; }
HWY_INLINE Flagged<U> subrev_co(U a, U b) { return sub_co(b, a); }
HWY_INLINE Flagged<U> addc_co(U a, U b, Flag carry) {
  const U sum = a + b + hn::ShiftRight<31>(carry.signs);
  return {sum, {carry_of(a, b, sum)}};
}
HWY_INLINE Flagged<U> subb_co(U a, U b, Flag borrow) {
  const U difference = a - b - hn::ShiftRight<31>(borrow.signs);
  return {difference, {borrow_of(a, b, difference)}};
}
HWY_INLINE Flagged<U> subbrev_co(U a, U b, Flag borrow) { return subb_co(b, a, borrow); }

HWY_INLINE Wide mov_64(Wide a) { return a; }

HWY_INLINE Flagged<Wide> add_64(Wide a, Wide b) {
  const Flagged<U> low = add_co(a.low, b.low);
  const U high = a.high + b.high - low.flag.signs;
  return {{low.value, high}, {carry_of(a.high, b.high, high)}};
}
HWY_INLINE Wide sum_64(Wide a, Wide b) { return add_64(a, b).value; }

/// A signed index, shifted left by less than 32.
HWY_INLINE Wide scale_index(U count, U index) {
  return {index << count, bits(as<I>(index) >> as<I>(hn::Min(splat(32) - count, splat(31))))};
}
HWY_INLINE Wide add_index(U count, U index, Wide base) {
  return sum_64(base, scale_index(count, index));
}

/// By less than 32.
HWY_INLINE Wide shifted_left(Wide a, U count) {
  const U crossing = lshrrev(hn::Not(count), hn::ShiftRight<1>(a.low));
  return {lshlrev(count, a.low), lshlrev(count, a.high) | crossing};
}
Flag is_32_or_more(U count) { return {hn::ShiftLeft<26>(count)}; }

HWY_INLINE Wide lshlrev_64(U count, Wide a) {
  const Wide near = shifted_left(a, count);
  const Flag far = is_32_or_more(count);
  return {hn::AndNot(sign_of(far.signs), near.low), choose(far, near.low, near.high)};
}

template <class T>
HWY_INLINE T shift_right_64(U count, T a) {
  constexpr bool kSigned = std::is_same_v<T, SignedWide>;
  const U shifted = kSigned ? ashrrev(count, a.high) : lshrrev(count, a.high);
  const Flag far = is_32_or_more(count);
  return {choose(far, shifted, alignbit(a.high, a.low, count)),
          choose(far, kSigned ? sign_of(a.high) : splat(0), shifted)};
}

HWY_INLINE Wide lshl_add_64(Wide a, U count, Wide b) {
  return sum_64(b, shifted_left(a, count & splat(7)));
}

#if HWY_TARGET == HWY_AVX2
HWY_INLINE Wide product(U a, U b) {
  const hn::Repartition<uint64_t, decltype(kU32)> wide;
  const auto odd_lanes = [&](U value) HWY_ATTR {
    return bits(hn::ShiftRight<32>(hn::BitCast(wide, value)));
  };
  const auto even = hn::MulEven(a, b), odd = hn::MulEven(odd_lanes(a), odd_lanes(b));
  return {hn::OddEven(bits(hn::ShiftLeft<32>(odd)), bits(even)),
          hn::OddEven(bits(odd), odd_lanes(bits(even)))};
}
#else
static_assert(kPieceLanes == 1);
HWY_INLINE Wide product(U a, U b) {
  return {a * b, splat(MultiplyHigh<u32>{}(hn::GetLane(a), hn::GetLane(b)))};
}
#endif

U mul_hi_u32(U a, U b) { return product(a, b).high; }
U mul_hi_i32(U a, U b) { return mul_hi_u32(a, b) - (sign_of(a) & b) - (sign_of(b) & a); }

HWY_INLINE Flagged<Wide> mad_u64(U a, U b, Wide c) { return add_64(c, product(a, b)); }
HWY_INLINE Wide mad_64(U a, U b, Wide c) { return mad_u64(a, b, c).value; }
/// The flag is the sign of the 65-bit sum.
HWY_INLINE Flagged<SignedWide> mad_i64(U a, U b, SignedWide c) {
  const U high = mul_hi_i32(a, b);
  const Flagged<Wide> sum = add_64({product(a, b).low, high}, {c.low, c.high});
  return {{sum.value.low, sum.value.high}, {sum.flag.signs ^ high ^ c.high}};
}

template <auto Function, class... Pairs>
HWY_INLINE FloatPair on_both(Pairs... values) {
  return {bits(Function(as<F>(values.low)...)), bits(Function(as<F>(values.high)...))};
}
HWY_INLINE FloatPair pk_add(FloatPair a, FloatPair b) { return on_both<sum<F>>(a, b); }
HWY_INLINE FloatPair pk_mul(FloatPair a, FloatPair b) { return on_both<times<F>>(a, b); }
HWY_INLINE FloatPair pk_fma(FloatPair a, FloatPair b, FloatPair c) {
  return on_both<fused<F>>(a, b, c);
}

HWY_INLINE Double add_f64(Double a, Double b) { return on_doubles<sum<D>>(a, b); }
HWY_INLINE Double mul_f64(Double a, Double b) { return on_doubles<times<D>>(a, b); }
HWY_INLINE Double fma_f64(Double a, Double b, Double c) { return on_doubles<fused<D>>(a, b, c); }

constexpr Operation kOperations[] = {
    row<mov, 0b1>("v_mov_b32"),
    row<mov, 0b1>("v_accvgpr_read_b32", FromAgpr),
    row<mov, 0b1>("v_accvgpr_write_b32", ToAgpr),
    row<mov, 0b1>("v_accvgpr_mov_b32", FromAgpr | ToAgpr),
    row<mov_64>("v_mov_b64"),
    row<cndmask>("v_cndmask_b32"),

    row<bit_not>("v_not_b32"),
    row<bit_and>("v_and_b32"),
    row<bit_or>("v_or_b32"),
    row<bit_xor>("v_xor_b32"),
    row<xnor>("v_xnor_b32"),
    row<or3>("v_or3_b32"),
    row<xor3>("v_xor3_b32"),
    row<and_or>("v_and_or_b32"),
    row<bfi>("v_bfi_b32"),
    row<bfe_u32>("v_bfe_u32"),
    row<bfe_i32>("v_bfe_i32"),
    row<alignbit>("v_alignbit_b32"),
    row<lshlrev>("v_lshlrev_b32"),
    row<lshrrev>("v_lshrrev_b32"),
    row<ashrrev>("v_ashrrev_i32"),
    row<lshlrev_b16>("v_lshlrev_b16"),
    row<lshrrev_b16>("v_lshrrev_b16"),
    row<lshl_add>("v_lshl_add_u32"),
    row<lshl_or>("v_lshl_or_b32"),
    row<add_lshl>("v_add_lshl_u32"),
    row<lshl_add_64, 0b00100, 0b00111, 0b11100>("v_lshl_add_u64"),
    row<lshlrev_64>("v_lshlrev_b64"),
    row<shift_right_64<Wide>>("v_lshrrev_b64"),
    row<shift_right_64<SignedWide>>("v_ashrrev_i64"),

    row<add>("v_add_u32"),
    row<sub<U>>("v_sub_u32"),
    row<subrev<U>>("v_subrev_u32"),
    row<add>("v_add_i32"),
    row<sub<U>>("v_sub_i32"),
    row<add3>("v_add3_u32"),
    row<xad>("v_xad_u32"),
    row<add_co>("v_add_co_u32"),
    row<sub_co>("v_sub_co_u32"),
    row<subrev_co>("v_subrev_co_u32"),
    row<addc_co>("v_addc_co_u32"),
    row<subb_co>("v_subb_co_u32"),
    row<subbrev_co>("v_subbrev_co_u32"),
    row<min<U>>("v_min_u32"),
    row<max<U>>("v_max_u32"),
    row<min<I>>("v_min_i32"),
    row<max<I>>("v_max_i32"),
    row<mul>("v_mul_lo_u32"),
    row<mul_hi_u32>("v_mul_hi_u32"),
    row<mul_hi_i32>("v_mul_hi_i32"),
    row<mul_u24>("v_mul_u32_u24"),
    row<mul_i24>("v_mul_i32_i24"),
    row<mad_u24>("v_mad_u32_u24"),
    row<mad_i24>("v_mad_i32_i24"),
    row<mad_u64, 0b0001, 0b0010, 0b0011, 0b1110>("v_mad_u64_u32"),
    row<mad_i64>("v_mad_i64_i32"),

    row<sum<F>>("v_add_f32"),
    row<sub<F>>("v_sub_f32"),
    row<subrev<F>>("v_subrev_f32"),
    row<times<F>>("v_mul_f32"),
    row<fused<F>>("v_fma_f32"),
    row<fused<F>>("v_fmac_f32", Accumulates),
    row<fused<F>>("v_fmaak_f32", LiteralAddend),
    row<fused<F>>("v_fmamk_f32", LiteralFactor),
    row<fused<F>>("v_fma_mix_f32", MixesPrecision),
    row<pk_add>("v_pk_add_f32"),
    row<pk_mul>("v_pk_mul_f32"),
    row<pk_fma>("v_pk_fma_f32"),
    row<add_f64>("v_add_f64"),
    row<mul_f64>("v_mul_f64"),
    row<fma_f64>("v_fma_f64"),
    row<fma_f64>("v_fmac_f64", Accumulates),

    // No instructions, but what fusion makes of some.
    row<add_64, 0b0001, 0b0011, 0b1100>("add 64 with carry"),
    row<sum_64, 0b0001, 0b0011, 0b1100>("add 64"),
    row<mad_64, 0b0001, 0b0010, 0b0011, 0b1110>("multiply and add 64"),
    row<scale_index, 0b01>("scale index"),
    row<add_index, 0b0001, 0b1101>("add index"),
};

}  // namespace

void add_core_for_target(Catalogue& catalogue) { catalogue.add(kOperations); }

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_core_for_target);

void add_vector_core(Catalogue& catalogue) { HWY_DYNAMIC_DISPATCH(add_core_for_target)(catalogue); }

}  // namespace wavestep::vgpu
#endif
