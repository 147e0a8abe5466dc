// Operands are widened where they lie, lane for lane. The registers' own layout then has what a
// blocked multiply wants, the rows of B and of the sums in consecutive memory, so nothing is
// transposed. Integers are multiplied as floats, which hold every sum of their products exactly.

#include "vgpu/isa/ops/matrix_product.h"

#include "vgpu/isa/ops/byte_floats.h"
#include "vgpu/isa/ops/floats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/matrix_product.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/halves-inl.h"
#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

constexpr unsigned kLongestRun = 16, kMostSumRegisters = 32, kTileRows = 4;

/// Item n of a lane is at n * kLanes + lane.
template <class T, unsigned Count>
struct alignas(64) Items : std::array<T, size_t{Count} * kLanes> {};

HWY_INLINE F as_float(U bits) { return hn::BitCast(kFloat, bits); }
HWY_INLINE U bits_of(F value) { return hn::BitCast(kU32, value); }
HWY_INLINE F from_integer(U value) { return hn::ConvertTo(kFloat, hn::BitCast(kI32, value)); }

HWY_INLINE F without_denormals(F value, float least_normal) {
  const auto tiny = hn::Abs(value) < hn::Set(kFloat, least_normal);
  return hn::IfThenElse(tiny, as_float(bits_of(value) & splat(kSignBit<float>)), value);
}

HWY_INLINE F widen_byte(ByteFloat format, U top) {
  const U magnitude = hn::ShiftRight<24>(top) & splat(ByteFloat::kGreatest);
  const U normal = hn::ShiftLeftSame(magnitude, format.shift()) + splat(format.rebias());
  const F count = from_integer(magnitude);
  const F value =
      hn::IfThenElse(count < hn::Set(kFloat, format.least_normal()),
                     count * hn::Set(kFloat, format.least_denormal()), as_float(normal));
  const U with_sign = bits_of(value) | (top & splat(kSignBit<float>));
  return as_float(with_sign | hn::VecFromMask(kU32, with_sign == splat(kSignBit<float>)));
}

/// Of the element in the top bits.
template <Element Kind>
HWY_INLINE F widen_top(U top) {
  using enum Element;
  constexpr int kSpare = 32 - bits_in(Kind);
  if constexpr (Kind == Float) return as_float(top);
  if constexpr (Kind == ShortFloat) return as_float(top & splat(0xffffe000));
  if constexpr (Kind == Half) return widen_half(hn::ShiftRight<16>(top));
  if constexpr (Kind == BrainFloat) return as_float(top & splat(0xffff0000));
  if constexpr (Kind == Fp8 || Kind == Bf8) return widen_byte(Kind == Fp8 ? kFp8 : kBf8, top);
  if constexpr (Kind == U8 || Kind == U4) return from_integer(hn::ShiftRight<kSpare>(top));
  if constexpr (Kind == I8 || Kind == I4) {
    return hn::ConvertTo(kFloat, hn::ShiftRight<kSpare>(hn::BitCast(kI32, top)));
  }
}

template <Element Kind>
void widen_as(const Factor& factor, unsigned items, unsigned lanes, float* HWY_RESTRICT out) {
  constexpr unsigned kBits = bits_in(Kind), kPerRegister = 32 / kBits;
  const U negation = splat(factor.negation);
  for (unsigned first = 0; first < items; first += kPerRegister) {
    const Row& row = factor.rows[first / kPerRegister];
    for (unsigned piece = 0; piece < lanes / kPieceLanes; ++piece) {
      const U packed = piece_of(row, piece) ^ negation;
#pragma GCC unroll 8
      for (unsigned i = 0; i < kPerRegister; ++i) {
        hn::Store(widen_top<Kind>(hn::ShiftLeftSame(packed, 32 - kBits * (i + 1))), kFloat,
                  out + (first + i) * kLanes + piece * kPieceLanes);
      }
    }
  }
}

void widen(const MatrixProduct& product, const Factor& factor, unsigned items, float* out) {
  using enum Element;
  constexpr std::array<decltype(&widen_as<Float>), 12> kByElement = {
      nullptr,        widen_as<Float>,      widen_as<ShortFloat>, nullptr,
      widen_as<Half>, widen_as<BrainFloat>, widen_as<Fp8>,        widen_as<Bf8>,
      widen_as<I8>,   widen_as<U8>,         widen_as<I4>,         widen_as<U4>};
  const MatrixShape shape = product.shape;
  const unsigned lanes = shape.side * shape.blocks * shape.depth / shape.run;
  kByElement[static_cast<size_t>(factor.element)](factor, items, lanes, out);
  if (!product.flushes_factors) return;
  const float least = factor.element == Half ? 0x1p-14F : std::numeric_limits<float>::min();
  for (float* piece = out; piece < out + items * kLanes; piece += kPieceLanes) {
    hn::Store(without_denormals(hn::Load(kFloat, piece), least), kFloat, piece);
  }
}

void widen_sparse(const MatrixProduct& product, float* out) {
  Items<float, kLongestRun / 2> present;
  widen(product, product.a, product.shape.run / 2, present.data());
  for (unsigned pair = 0; pair < product.shape.run / 4U; ++pair) {
    for (unsigned piece = 0; piece < kPieces; ++piece) {
      const unsigned lane = piece * kPieceLanes;
      const U places =
          hn::ShiftRightSame(piece_of(*product.indexes, piece), product.first_index_bit + 4 * pair);
      const U first = bits_of(hn::Load(kFloat, &present[2 * pair * kLanes + lane]));
      const U second = bits_of(hn::Load(kFloat, &present[(2 * pair + 1) * kLanes + lane]));
      for (unsigned place = 0; place < 4; ++place) {
        const U value =
            hn::IfThenElse((places & splat(12)) == splat(4 * place), second,
                           hn::IfThenElseZero((places & splat(3)) == splat(place), first));
        hn::Store(as_float(value), kFloat, out + (4 * pair + place) * kLanes + lane);
      }
    }
  }
}

template <class V>
HWY_INLINE V fuse(V a, V b, V c) {
#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR
  return hn::MulAdd(a, b, c);
#else
  return hn::Set(hn::DFromV<V>(), std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#endif
}

/// Four rows of sums, two vectors wide, stay in the processor's registers for the whole depth.
template <class Tag, class T>
HWY_INLINE void multiply_tile(Tag tag, MatrixShape shape, const T* a, const T* b, T* sums,
                              unsigned row_stride) {
  constexpr unsigned kWidth = hn::MaxLanes(Tag());
  const auto each_cell = [](auto visit) HWY_ATTR {
#pragma GCC unroll 8
    for (unsigned cell = 0; cell < 2 * kTileRows; ++cell) visit(cell, cell / 2, cell % 2 * kWidth);
  };
  hn::Vec<Tag> tile[2 * kTileRows];
  each_cell([&](unsigned cell, unsigned i, unsigned j)
                HWY_ATTR { tile[cell] = hn::LoadU(tag, sums + i * row_stride + j); });
  for (unsigned k = 0, first = 0; k < shape.depth; k += shape.run) {
    for (size_t at = first; at < first + size_t{shape.run} * kLanes; at += kLanes) {
      each_cell([&](unsigned cell, unsigned i, unsigned j) HWY_ATTR {
        tile[cell] = fuse(hn::Set(tag, a[at + i]), hn::LoadU(tag, b + at + j), tile[cell]);
      });
    }
    first += shape.side * shape.blocks;
  }
  each_cell([&](unsigned cell, unsigned i, unsigned j) HWY_ATTR {
    // Which NaN comes out would depend on the processor.
    const auto nan = hn::Set(tag, std::numeric_limits<T>::quiet_NaN());
    hn::StoreU(hn::IfThenElse(hn::IsNaN(tile[cell]), nan, tile[cell]), tag,
               sums + i * row_stride + j);
  });
}

template <class Tag, class T>
HWY_FLATTEN void multiply_tiles(Tag tag, const MatrixProduct& product, const T* a, const T* b,
                                T* sums) {
  const MatrixShape shape = product.shape;
  const bool in_bands = product.layout == SumLayout::Bands;
  const unsigned row_stride = in_bands ? kLanes : shape.side * shape.blocks;
  for (unsigned line = 0; line < shape.side * shape.blocks; line += shape.side) {
    for (unsigned i = 0; i < shape.side; i += kTileRows) {
      const unsigned in_band = (line + i) / kTileRows * shape.side;
      T* band = sums + (in_bands ? in_band / kLanes * kTileRows * kLanes + in_band % kLanes
                                 : i * row_stride + line);
      for (unsigned j = 0; j < shape.side; j += 2 * hn::MaxLanes(tag)) {
        multiply_tile(tag, shape, a + line + i, b + line + j, band + j, row_stride);
      }
    }
  }
}

template <class T>
void multiply(const MatrixProduct& product, const T* a, const T* b, T* sums) {
  if (product.shape.side == 4) return multiply_tiles(hn::CappedTag<T, 2>(), product, a, b, sums);
  multiply_tiles(hn::CappedTag<T, 8>(), product, a, b, sums);
}

unsigned sum_count(MatrixShape shape) { return shape.side * shape.side * shape.blocks; }

/// Visits the pieces of C and D, each with the place of its sums.
template <class Visit>
HWY_INLINE void each_sum(const MatrixProduct& product, float* sums, Visit visit) {
  const float* const end = sums + sum_count(product.shape);
  const Row* c = product.c.rows;
  const unsigned step = product.c_is_constant ? 0 : 1, pieces = product.lane_count / kPieceLanes;
  for (Row* d = product.d; sums < end; ++d, c += step) {
    for (unsigned piece = 0; piece < pieces; ++piece, sums += kPieceLanes) {
      visit(*c, *d, piece, sums);
    }
  }
}

void load_float_sums(const MatrixProduct& product, float* sums) {
  const Element element = product.c.element;
  const int to_top = bits_in(element) == 16 && !product.high_half ? 16 : 0;
  const U kept = splat(product.c_is_absolute ? ~kSignBit<float> : ~0U);
  const U negation = splat(product.c.negation);
  const bool flushes = product.flushes_sums;
  each_sum(product, sums, [=](const Row& c, Row&, unsigned piece, float* sum) HWY_ATTR {
    const U top = (hn::ShiftLeftSame(piece_of(c, piece), to_top) & kept) ^ negation;
    F value = as_float(top);
    if (element == Element::Half) value = widen_top<Element::Half>(top);
    if (element == Element::BrainFloat) value = widen_top<Element::BrainFloat>(top);
    if (flushes) value = without_denormals(value, std::numeric_limits<float>::min());
    hn::Store(value, kFloat, sum);
  });
}

void store_floats(const MatrixProduct& product, float* sums) {
  const bool flushes = product.flushes_sums, saturates = product.saturates;
  each_sum(product, sums, [=](const Row&, Row& d, unsigned piece, const float* sum) HWY_ATTR {
    F value = hn::Load(kFloat, sum);
    if (flushes) value = without_denormals(value, std::numeric_limits<float>::min());
    U bits = bits_of(value);
    if (saturates)
      bits += hn::VecFromMask(kU32, bits_of(hn::Abs(value)) == splat(kInfinity<float>));
    set_piece(d, piece, bits);
  });
}

void store_16_bit_floats(const MatrixProduct& product, float* sums) {
  const int shift = product.high_half ? 16 : 0;
  const bool is_half = product.c.element == Element::Half;
  each_sum(product, sums, [=](const Row&, Row& d, unsigned piece, const float* sum) HWY_ATTR {
    const F value = hn::Load(kFloat, sum);
    const U odd = hn::ShiftRight<16>(bits_of(value)) & splat(1);
    const U bits =
        is_half ? narrow_to_half(value) : hn::ShiftRight<16>(bits_of(value) + splat(0x7fff) + odd);
    set_piece(d, piece,
              (piece_of(d, piece) & splat(0xffff0000 >> shift)) | hn::ShiftLeftSame(bits, shift));
  });
}

void add_and_store_integers(const MatrixProduct& product, float* sums) {
  const bool saturates = product.saturates;
  // In two passes, since D may overlap a later part of C.
  each_sum(product, sums, [=](const Row& c, Row&, unsigned piece, float* sum) HWY_ATTR {
    const I a = hn::ConvertTo(kI32, hn::Load(kFloat, sum));
    const I b = hn::BitCast(kI32, piece_of(c, piece));
    I total = hn::BitCast(kI32, hn::BitCast(kU32, a) + hn::BitCast(kU32, b));
    if (saturates) {
      const I limit = hn::BroadcastSignBit(b) ^ hn::Set(kI32, std::numeric_limits<i32>::max());
      total = hn::IfThenElse(((a ^ total) & (b ^ total)) < hn::Zero(kI32), limit, total);
    }
    hn::Store(hn::BitCast(kFloat, total), kFloat, sum);
  });
  each_sum(product, sums, [](const Row&, Row& d, unsigned piece, const float* sum) HWY_ATTR {
    set_piece(d, piece, bits_of(hn::Load(kFloat, sum)));
  });
}

void compute_in_floats(const MatrixProduct& product) {
  Items<float, kLongestRun> a, b;
  Items<float, kMostSumRegisters> sums;
  if (product.indexes != nullptr) {
    widen_sparse(product, a.data());
  } else {
    widen(product, product.a, product.shape.run, a.data());
  }
  widen(product, product.b, product.shape.run, b.data());

  const Element element = product.c.element;
  if (element == Element::I32) {
    std::fill_n(sums.begin(), sum_count(product.shape), 0);
  } else {
    load_float_sums(product, sums.data());
  }
  multiply(product, a.data(), b.data(), sums.data());
  if (element == Element::I32) return add_and_store_integers(product, sums.data());
  if (element == Element::Float) return store_floats(product, sums.data());
  store_16_bit_floats(product, sums.data());
}

void join_doubles(const Row* rows, u32 negation, double* HWY_RESTRICT out) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    out[lane] = from_bits<double>(rows[0][lane] | u64{rows[1][lane] ^ negation} << 32);
  }
}

void compute_in_doubles(const MatrixProduct& product) {
  Items<double, 1> a, b;
  Items<double, 4> sums;
  const unsigned items = sum_count(product.shape) / kLanes;
  join_doubles(product.a.rows, product.a.negation, a.data());
  join_doubles(product.b.rows, product.b.negation, b.data());
  for (unsigned item = 0; item < items; ++item) {
    join_doubles(product.c.rows + (product.c_is_constant ? 0 : 2 * item), product.c.negation,
                 &sums[item * kLanes]);
  }
  multiply(product, a.data(), b.data(), sums.data());
  for (unsigned item = 0; item < items; ++item) {
    Row* d = product.d + 2 * item;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const u64 bits = to_bits(sums[item * kLanes + lane]);
      d[0][lane] = bits;
      d[1][lane] = bits >> 32;
    }
  }
}

}  // namespace

void compute_for_target(const MatrixProduct& product) {
  product.c.element == Element::Double ? compute_in_doubles(product) : compute_in_floats(product);
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(compute_for_target);

void compute(const MatrixProduct& product) { HWY_DYNAMIC_DISPATCH(compute_for_target)(product); }

}  // namespace wavestep::vgpu
#endif
