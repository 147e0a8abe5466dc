#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/integers.h"
#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

template <class T, bool Saturates>
struct Add {
  T operator()(T a, T b) const { return narrow<T, Saturates>(i64{a} + b); }
};

template <class T, bool Saturates>
struct Sub {
  T operator()(T a, T b) const { return narrow<T, Saturates>(i64{a} - b); }
};

template <class T, bool Saturates>
struct Subrev {
  T operator()(T a, T b) const { return narrow<T, Saturates>(i64{b} - a); }
};

template <class T, bool Saturates, class Factor = T>
struct Mad {
  T operator()(Factor a, Factor b, T c) const { return narrow<T, Saturates>(i64{a} * b + c); }
};

template <class T>
struct Median {
  T operator()(T a, T b, T c) const { return std::clamp(c, std::min(a, b), std::max(a, b)); }
};

template <class T>
struct ShiftRightReversed {
  T operator()(u16 count, T a) const { return a >> (count & 15); }
};

template <class T>
i64 product_24(u32 a, u32 b) {
  return element<T, 24>(a, 0) * element<T, 24>(b, 0);
}

u32 perm(u32 a, u32 b, u32 selectors) {
  const u64 bytes = u64{a} << 32 | b;
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned selector = selectors >> 8 * i & 0xff;
    u32 byte = selector == 12 ? 0 : 0xff;
    if (selector < 8) {
      byte = bytes >> 8 * selector & 0xff;
    } else if (selector < 12) {
      byte *= bytes >> (16 * (selector - 8) + 15) & 1;
    }
    result |= byte << 8 * i;
  }
  return result;
}

u32 lerp(u32 a, u32 b, u32 rounding) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= (element<u32, 8>(a, i) + element<u32, 8>(b, i) + (rounding >> 8 * i & 1)) / 2
              << 8 * i;
  }
  return result;
}

/// With the clamp bit, a sum that would carry or borrow saturates. The mask is as it always is.
template <bool Subtracts, bool Reversed>
void saturate_with_carry(Execution& x, const Instruction& in) {
  const Row &a = x.read(in, Reversed ? 1 : 0), &b = x.read(in, Reversed ? 0 : 1);
  const LaneMask carries_in = in.operation->has(ReadsMask) ? x.scalar_pair(in.sources[2]) : 0;
  Row result;
  LaneMask carries = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const i64 step = i64{b[lane]} + has_lane(carries_in, lane);
    const i64 exact = Subtracts ? a[lane] - step : a[lane] + step;
    result[lane] = saturate<u32>(exact);
    carries |= LaneMask{result[lane] != exact} << lane;
  }
  x.write(in, result);
  x.wave->set_mask(in.scalar, carries & x.exec());
}

template <class T, class Factor>
void saturate_wide_mad(Execution& x, const Instruction& in) {
  const LaneSources sources(x, in);
  LaneResults results;
  LaneMask top_bits = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const T product = T{sources.get<Factor>(0, lane)} * sources.get<Factor>(1, lane);
    T sum = 0;
    const bool overflows = __builtin_add_overflow(product, sources.get<T>(2, lane), &sum);
    using Limits = std::numeric_limits<T>;
    if (overflows) sum = std::cmp_less(product, 0) ? Limits::min() : Limits::max();
    results.set(lane, sum);
    top_bits |= LaneMask{std::is_signed_v<T> ? std::cmp_less(sum, 0) : overflows} << lane;
  }
  results.commit(x, in);
  x.wave->set_mask(in.scalar, top_bits & x.exec());
}

constexpr Type kI64 = kTypeOf<i64>;
constexpr unsigned kCarriesIn = WritesMask | ReadsMask;

constexpr auto kMultiply16 = [](u16 a, u16 b) -> u16 { return u32{a} * b; };

constexpr Operation kOperations[] = {
    lanewise("v_bfrev_b32", ReverseBits<u32>{}),
    lanewise("v_ffbl_b32", FindLowestOne<u32>{}),
    lanewise("v_ffbh_u32", FindHighestBit<u32>{}),
    lanewise("v_ffbh_i32", FindHighestBit<i32>{}),
    lanewise("v_bcnt_u32_b32", [](u32 a, u32 b) -> u32 { return std::popcount(a) + b; }),
    lanewise("v_bfm_b32", BitFieldMask<u32>{}),
    lanewise("v_alignbyte_b32",
             [](u32 a, u32 b, u32 count) -> u32 { return (u64{a} << 32 | b) >> 8 * (count & 3); }),
    lanewise("v_perm_b32", [](u32 a, u32 b, u32 selectors) { return perm(a, b, selectors); }),
    lanewise("v_lerp_u8", [](u32 a, u32 b, u32 rounding) { return lerp(a, b, rounding); }),
    lanewise("v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return product_24<u32>(a, b) >> 32; }),
    lanewise("v_mul_hi_i32_i24", [](u32 a, u32 b) -> u32 { return product_24<i32>(a, b) >> 32; }),

    lanewise("v_mul_lo_u16", kMultiply16),
    lanewise("v_ashrrev_i16", ShiftRightReversed<i16>{}),
    packed("v_pk_mul_lo_u16", kMultiply16),
    packed("v_pk_lshlrev_b16", [](u16 count, u16 a) -> u16 { return a << (count & 15); }),
    packed("v_pk_lshrrev_b16", ShiftRightReversed<u16>{}),
    packed("v_pk_ashrrev_i16", ShiftRightReversed<i16>{}),
    lanewise("v_pk_mov_b32",
             [](Packed<float> a, Packed<float> b) {
               return to_bits(a.low) | u64{to_bits(b.low)} << 32;
             }),

    lanewise("v_cvt_pk_u16_u32",
             [](u32 a, u32 b) { return Packed{saturate<u16>(a), saturate<u16>(b)}; }),
    lanewise("v_cvt_pk_i16_i32",
             [](i32 a, i32 b) { return Packed{saturate<i16>(a), saturate<i16>(b)}; }),
    lanewise("v_sat_pk_u8_i16",
             [](Packed<i16> a) -> u16 { return saturate<u8>(a.low) | saturate<u8>(a.high) << 8; }),

    // These wrap in vector_core.cpp.
    lanewise("v_add_u32 clamp", Add<u32, true>{}),
    lanewise("v_sub_u32 clamp", Sub<u32, true>{}),
    lanewise("v_subrev_u32 clamp", Subrev<u32, true>{}),
    lanewise("v_add_i32 clamp", Add<i32, true>{}),
    lanewise("v_sub_i32 clamp", Sub<i32, true>{}),
    {"v_add_co_u32 clamp", saturate_with_carry<false, false>, kB32, {kB32, kB32}, WritesMask},
    {"v_sub_co_u32 clamp", saturate_with_carry<true, false>, kB32, {kB32, kB32}, WritesMask},
    {"v_subrev_co_u32 clamp", saturate_with_carry<true, true>, kB32, {kB32, kB32}, WritesMask},
    {"v_addc_co_u32 clamp",
     saturate_with_carry<false, false>,
     kB32,
     {kB32, kB32, kB64},
     kCarriesIn},
    {"v_subb_co_u32 clamp", saturate_with_carry<true, false>, kB32, {kB32, kB32, kB64}, kCarriesIn},
    {"v_subbrev_co_u32 clamp",
     saturate_with_carry<true, true>,
     kB32,
     {kB32, kB32, kB64},
     kCarriesIn},
    {"v_mad_u64_u32 clamp", saturate_wide_mad<u64, u32>, kB64, {kB32, kB32, kB64}, WritesMask},
    {"v_mad_i64_i32 clamp", saturate_wide_mad<i64, i32>, kI64, {kB32, kB32, kI64}, WritesMask},
    lanewise("v_mul_u32_u24 clamp",
             [](u32 a, u32 b) { return saturate<u32>(product_24<u32>(a, b)); }),
    lanewise("v_mul_i32_i24 clamp",
             [](u32 a, u32 b) { return saturate<i32>(product_24<i32>(a, b)); }),
    lanewise("v_mad_u32_u24 clamp",
             [](u32 a, u32 b, u32 c) { return saturate<u32>(product_24<u32>(a, b) + c); }),
    lanewise("v_mad_i32_i24 clamp",
             [](u32 a, u32 b, i32 c) { return saturate<i32>(product_24<i32>(a, b) + c); }),
};

template <bool Saturates>
constexpr Operation kWrappingOrSaturating[] = {
    lanewise("v_add_u16", Add<u16, Saturates>{}),
    lanewise("v_sub_u16", Sub<u16, Saturates>{}),
    lanewise("v_subrev_u16", Subrev<u16, Saturates>{}),
    lanewise("v_add_i16", Add<i16, Saturates>{}, KeepsHalf),
    lanewise("v_sub_i16", Sub<i16, Saturates>{}, KeepsHalf),
    lanewise("v_mad_u16", Mad<u16, Saturates>{}, KeepsHalf),
    lanewise("v_mad_i16", Mad<i16, Saturates>{}, KeepsHalf),
    lanewise("v_mad_legacy_u16", Mad<u16, Saturates>{}),
    lanewise("v_mad_legacy_i16", Mad<i16, Saturates>{}),
    lanewise("v_mad_u32_u16", Mad<u32, Saturates, u16>{}),
    lanewise("v_mad_i32_i16", Mad<i32, Saturates, i16>{}),
    packed("v_pk_add_u16", Add<u16, Saturates>{}),
    packed("v_pk_add_i16", Add<i16, Saturates>{}),
    packed("v_pk_sub_u16", Sub<u16, Saturates>{}),
    packed("v_pk_sub_i16", Sub<i16, Saturates>{}),
    packed("v_pk_mad_u16", Mad<u16, Saturates>{}),
    packed("v_pk_mad_i16", Mad<i16, Saturates>{}),
};

template <class T, unsigned Traits = sizeof(T) == 2 ? KeepsHalf : 0>
constexpr Operation kOfThree[] = {
    lanewise("min3", OfThree<Min<T>>{}, Traits),
    lanewise("max3", OfThree<Max<T>>{}, Traits),
    lanewise("med3", Median<T>{}, Traits),
};

template <class T>
constexpr Operation kOfTwo[] = {
    lanewise("min", Min<T>{}),
    lanewise("max", Max<T>{}),
    packed("pk_min", Min<T>{}),
    packed("pk_max", Max<T>{}),
};

}  // namespace

void add_vector_integer(Catalogue& catalogue) {
  catalogue.add(kOperations);
  catalogue.add(kWrappingOrSaturating<false>);
  catalogue.add("", kWrappingOrSaturating<true>, " clamp");
  catalogue.add("v_", kOfTwo<i16>, "_i16");
  catalogue.add("v_", kOfTwo<u16>, "_u16");
  catalogue.add("v_", kOfThree<i16>, "_i16");
  catalogue.add("v_", kOfThree<u16>, "_u16");
  catalogue.add("v_", kOfThree<i32>, "_i32");
  catalogue.add("v_", kOfThree<u32>, "_u32");
}

}  // namespace wavestep::vgpu
