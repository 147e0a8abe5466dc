// Sums over the elements within a register: dot products and absolute differences.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/integers.h"
#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

template <class T, unsigned Bits, bool Saturates, class A = T, class B = T>
struct Dot {
  // Only 16-bit elements can be picked by op_sel.
  using Operand = std::conditional_t<Bits == 16, Packed<u16>, u32>;
  using Sum = std::conditional_t<Bits == 16, i64, i32>;

  T operator()(Operand a, Operand b, T c) const {
    Sum sum = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 32 / Bits; ++i) {
      sum += static_cast<Sum>(element<A, Bits>(to_bits(a), i) * element<B, Bits>(to_bits(b), i));
    }
    return narrow<T, Saturates>(i64{sum} + c);
  }
};

template <unsigned Bits, bool Saturates>
void dot_with_chosen_signs(Execution& x, const Instruction& in) {
  constexpr Handler kBySigns[2][2] = {{execute_lanewise<Dot<i32, Bits, Saturates, u32, u32>>,
                                       execute_lanewise<Dot<i32, Bits, Saturates, u32, i32>>},
                                      {execute_lanewise<Dot<i32, Bits, Saturates, i32, u32>>,
                                       execute_lanewise<Dot<i32, Bits, Saturates, i32, i32>>}};
  kBySigns[in.sources[0].sign_extend][in.sources[1].sign_extend](x, in);
}

template <class Sum, class Factor, bool Flushes>
struct FloatDot {
  Sum operator()(Packed<Factor> a, Packed<Factor> b, Sum c) const {
    const double sum = value(a.low) * value(b.low) + value(a.high) * value(b.high) + value(c);
    if constexpr (Flushes) return flushed(static_cast<float>(sum));
    return static_cast<Sum>(sum);
  }

  template <class T>
  static double value(T stored) {
    return Flushes ? flushed(stored) : stored;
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

/// Four such sums, as a window slides along the bytes of `a`.
template <bool Saturates, bool Masked>
struct SlidingSad {
  u64 operator()(u64 a, u32 b, u64 sums) const {
    u64 result = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const u32 sum = Sad<8, false, 0, Masked>{}(a >> 8 * i, b, sums >> 16 * i & 0xffff);
      result |= u64{narrow<u16, Saturates>(sum)} << 16 * i;
    }
    return result;
  }
};

template <bool Saturates>
void wide_sliding_sad(Execution& x, const Instruction& in) {
  if (!holds_rows(in.sources[2].file)) return stop_as_illegal(x, in);
  const Row &low = x.read(in, 0), &high = x.read(in, 0, 1), &b = x.read(in, 1);
  std::array<Row, 4> sums;
  for (unsigned i = 0; i < sums.size(); ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      sums[i][lane] = Sad<8, Saturates, 0, true>{}((u64{high[lane]} << 32 | low[lane]) >> 8 * i,
                                                   b[lane], x.rows(in.sources[2])[i][lane]);
    }
  }
  for (unsigned i = 0; i < sums.size(); ++i) x.write(in, sums[i], i);
}

constexpr Operation kOperations[] = {
    lanewise("v_dot2_f32_bf16", FloatDot<float, BrainFloat, false>{}),
    lanewise("v_dot2acc_f32_bf16", FloatDot<float, BrainFloat, false>{}, Accumulates),
    lanewise("v_dot2_f16_f16", FloatDot<Half, Half, false>{}),
    lanewise("v_dot2_bf16_bf16", FloatDot<BrainFloat, BrainFloat, true>{}),
};

template <bool Saturates>
constexpr Operation kWrappingOrSaturating[] = {
    lanewise("v_dot2_i32_i16", Dot<i32, 16, Saturates>{}),
    lanewise("v_dot2_u32_u16", Dot<u32, 16, Saturates>{}),
    lanewise("v_dot4_i32_i8", Dot<i32, 8, Saturates>{}),
    lanewise("v_dot4_u32_u8", Dot<u32, 8, Saturates>{}),
    lanewise("v_dot8_i32_i4", Dot<i32, 4, Saturates>{}),
    lanewise("v_dot8_u32_u4", Dot<u32, 4, Saturates>{}),
    lanewise("v_dot2c_i32_i16", Dot<i32, 16, Saturates>{}, Accumulates),
    lanewise("v_dot4c_i32_i8", Dot<i32, 8, Saturates>{}, Accumulates),
    lanewise("v_dot8c_i32_i4", Dot<i32, 4, Saturates>{}, Accumulates),
    {"v_dot4_i32_iu8", dot_with_chosen_signs<8, Saturates>, kB32, {kB32, kB32, kB32}, ChoosesSigns},
    {"v_dot8_i32_iu4", dot_with_chosen_signs<4, Saturates>, kB32, {kB32, kB32, kB32}, ChoosesSigns},
    lanewise("v_sad_u8", Sad<8, Saturates>{}),
    lanewise("v_sad_hi_u8", Sad<8, Saturates, 16>{}),
    lanewise("v_sad_u16", Sad<16, Saturates>{}),
    lanewise("v_sad_u32", Sad<32, Saturates>{}),
    lanewise("v_msad_u8", Sad<8, Saturates, 0, true>{}),
    lanewise("v_qsad_pk_u16_u8", SlidingSad<Saturates, false>{}),
    lanewise("v_mqsad_pk_u16_u8", SlidingSad<Saturates, true>{}),
    {"v_mqsad_u32_u8", wide_sliding_sad<Saturates>, dwords(4), {kB64, kB32, dwords(4)}, Unmodified},
};

}  // namespace

void add_reductions(Catalogue& catalogue) {
  catalogue.add(kOperations);
  catalogue.add(kWrappingOrSaturating<false>);
  catalogue.add("", kWrappingOrSaturating<true>, " clamp");
}

}  // namespace wavestep::vgpu
