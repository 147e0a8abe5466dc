#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

template <class T>
T saturate(i64 exact) {
  return std::clamp<i64>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

/// Narrows an exact result: it wraps, or with the clamp bit it saturates.
template <class T, bool Saturates>
T narrow(i64 exact) {
  return Saturates ? saturate<T>(exact) : static_cast<T>(exact);
}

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

/// Element `index` of a dword that is divided into elements of `Bits` bits.
template <class T, unsigned Bits>
i64 element(u32 packed, unsigned index) {
  return static_cast<T>(packed << (32 - Bits * (index + 1))) >> (32 - Bits);
}

template <class T, unsigned Bits, bool Saturates>
struct Dot {
  // Only 16-bit elements can be picked by op_sel.
  using Operand = std::conditional_t<Bits == 16, Packed<u16>, u32>;

  T operator()(Operand a, Operand b, T c) const {
    i64 sum = c;
    for (unsigned i = 0; i < 32 / Bits; ++i)
      sum += element<T, Bits>(to_bits(a), i) * element<T, Bits>(to_bits(b), i);
    return narrow<T, Saturates>(sum);
  }
};

/// The sum of absolute differences. A masked one leaves out the elements that are zero in `b`.
template <unsigned Bits, bool Saturates, unsigned Shift = 0, bool Masked = false>
struct Sad {
  u32 operator()(u32 a, u32 b, u32 c) const {
    i64 sum = 0;
    for (unsigned i = 0; i < 32 / Bits; ++i) {
      const i64 reference = element<u32, Bits>(b, i);
      if (!Masked || reference != 0) sum += std::abs(element<u32, Bits>(a, i) - reference);
    }
    return narrow<u32, Saturates>((sum << Shift) + c);
  }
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

i32 bfe_i32(i32 a, u32 offset, u32 width) {
  const unsigned spare = (32 - width) % 32;
  return width % 32 == 0 ? 0
                         : static_cast<i32>(static_cast<u32>(a >> offset % 32) << spare) >> spare;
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

constexpr auto kMultiply16 = [](u16 a, u16 b) -> u16 { return u32{a} * b; };

constexpr Operation kOperations[] = {
    lanewise("v_bfrev_b32", ReverseBits<u32>{}),
    lanewise("v_ffbl_b32", FindLowestOne<u32>{}),
    lanewise("v_ffbh_u32", FindHighestBit<u32>{}),
    lanewise("v_ffbh_i32", FindHighestBit<i32>{}),
    lanewise("v_bcnt_u32_b32", [](u32 a, u32 b) -> u32 { return std::popcount(a) + b; }),
    lanewise("v_bfm_b32", BitFieldMask<u32>{}),
    lanewise("v_bfe_i32", [](i32 a, u32 offset, u32 width) { return bfe_i32(a, offset, width); }),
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

    lanewise("v_dot2c_i32_i16", Dot<i32, 16, false>{}, Accumulates),
    lanewise("v_dot4c_i32_i8", Dot<i32, 8, false>{}, Accumulates),
    lanewise("v_dot8c_i32_i4", Dot<i32, 4, false>{}, Accumulates),

    // These wrap in vector_core.cpp.
    lanewise("v_add_u32 clamp", Add<u32, true>{}),
    lanewise("v_sub_u32 clamp", Sub<u32, true>{}),
    lanewise("v_subrev_u32 clamp", Subrev<u32, true>{}),
    lanewise("v_add_i32 clamp", Add<i32, true>{}),
    lanewise("v_sub_i32 clamp", Sub<i32, true>{}),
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
    lanewise("v_dot2_i32_i16", Dot<i32, 16, Saturates>{}),
    lanewise("v_dot2_u32_u16", Dot<u32, 16, Saturates>{}),
    lanewise("v_dot4_i32_i8", Dot<i32, 8, Saturates>{}),
    lanewise("v_dot4_u32_u8", Dot<u32, 8, Saturates>{}),
    lanewise("v_dot8_i32_i4", Dot<i32, 4, Saturates>{}),
    lanewise("v_dot8_u32_u4", Dot<u32, 4, Saturates>{}),
    lanewise("v_sad_u8", Sad<8, Saturates>{}),
    lanewise("v_sad_hi_u8", Sad<8, Saturates, 16>{}),
    lanewise("v_sad_u16", Sad<16, Saturates>{}),
    lanewise("v_sad_u32", Sad<32, Saturates>{}),
    lanewise("v_msad_u8", Sad<8, Saturates, 0, true>{}),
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
