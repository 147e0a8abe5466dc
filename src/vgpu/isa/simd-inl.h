// Rows as Highway vectors. Highway includes this once for each target, hence the unusual guard.

#if defined(WAVESTEP_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVESTEP_SIMD_INL_H
#undef WAVESTEP_SIMD_INL_H
#else
#define WAVESTEP_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "vgpu/isa/wave_state.h"

// Unrolled, a whole row stays in the processor's registers. The baseline is only there to work.
#undef WAVESTEP_UNROLLED
#if HWY_TARGET == HWY_AVX2
#define WAVESTEP_UNROLLED _Pragma("GCC unroll 8")
#else
#define WAVESTEP_UNROLLED
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a new variable.
#define WAVESTEP_EACH_PIECE_OF(lanes, piece) \
  WAVESTEP_UNROLLED for (unsigned piece = 0; piece < (lanes) / kPieceLanes; ++piece)
#define WAVESTEP_EACH_PIECE_OF_HALF(piece) WAVESTEP_EACH_PIECE_OF(kHalfLanes, piece)
// NOLINTEND(bugprone-macro-parentheses)

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<uint32_t> kU32;
constexpr hn::ScalableTag<int32_t> kI32;
constexpr hn::ScalableTag<float> kFloat;

/// A row is handled in pieces, each as wide as the processor's vectors.
using U = hn::Vec<decltype(kU32)>;
using I = hn::Vec<decltype(kI32)>;
using F = hn::Vec<decltype(kFloat)>;
using Mask = hn::Mask<decltype(kU32)>;
constexpr unsigned kPieceLanes = hn::MaxLanes(kU32), kPieces = kLanes / kPieceLanes;
/// Most work goes half a row at a time, since a wave32 has only the first half.
constexpr unsigned kHalfLanes = 32;

HWY_INLINE U splat(uint32_t value) { return hn::Set(kU32, value); }
HWY_INLINE U piece_of(const Row& row, unsigned piece) {
  return hn::Load(kU32, row.data() + piece * kPieceLanes);
}
HWY_INLINE void set_piece(Row& row, unsigned piece, U value) {
  hn::Store(value, kU32, row.data() + piece * kPieceLanes);
}

template <class V>
HWY_INLINE V as(U bits) {
  return hn::BitCast(hn::DFromV<V>(), bits);
}
template <class V>
HWY_INLINE U bits(V value) {
  return hn::BitCast(kU32, value);
}

/// 0, `stride`, and so on. Unlike Highway's Iota, this is sure to be a constant.
HWY_INLINE U multiples_of(uint32_t stride) {
  alignas(sizeof(U)) static constexpr uint32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return hn::Load(kU32, kNumbers) * splat(stride);
}

/// Each lane's bit from the mask for half a row, as its top bit.
HWY_INLINE U spread(uint32_t lanes, unsigned piece) {
  static constexpr Row kCounts = [] {
    Row counts{};
    for (unsigned lane = 0; lane < kHalfLanes; ++lane) counts[lane] = kHalfLanes - 1 - lane;
    return counts;
  }();
  return splat(lanes) << piece_of(kCounts, piece);
}

HWY_INLINE U by_signs(U signs, U yes, U no) {
#if HWY_TARGET == HWY_AVX2
  // Highway, and GCC 12 given the intrinsic, would first fill each lane with its sign.
  U chosen;
  asm("vblendvps %3, %2, %1, %0" : "=x"(chosen.raw) : "x"(no.raw), "xm"(yes.raw), "x"(signs.raw));
  return chosen;
#else
  return hn::IfThenElse(hn::TestBit(signs, splat(1U << 31)), yes, no);
#endif
}

/// Half a row, in the processor's registers.
struct HalfRow {
  U pieces[kHalfLanes / kPieceLanes];

  HWY_INLINE U& operator[](unsigned piece) { return pieces[piece]; }

  /// The lanes whose top bit is set.
  HWY_INLINE uint32_t signs() const {
#if HWY_TARGET == HWY_AVX2
    // Narrowing to bytes keeps the signs, and is several times faster than a mask for each piece.
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(pieces[0].raw, pieces[1].raw),
                                             _mm256_packs_epi32(pieces[2].raw, pieces[3].raw));
    return _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order));
#else
    static_assert(kPieceLanes == 1);
    uint32_t lanes = 0;
    WAVESTEP_EACH_PIECE_OF_HALF(i) lanes |= hn::GetLane(pieces[i]) >> 31 << i;
    return lanes;
#endif
  }
};

/// Sets the active lanes in one half of each of `Count` rows. The others are read and written back.
template <unsigned Count>
HWY_INLINE void write_half(const HalfRow* values, uint32_t* const* rows, size_t half,
                           uint32_t active) {
  const size_t first = half * kHalfLanes;
  if (active == UINT32_MAX) [[likely]] {
    WAVESTEP_UNROLLED for (unsigned row = 0; row != Count; ++row) {
      WAVESTEP_EACH_PIECE_OF_HALF(i) {
        hn::StoreU(values[row].pieces[i], kU32, rows[row] + first + i * kPieceLanes);
      }
    }
    return;
  }
  WAVESTEP_UNROLLED for (unsigned row = 0; row != Count; ++row) {
    WAVESTEP_EACH_PIECE_OF_HALF(i) {
      uint32_t* to = rows[row] + first + i * kPieceLanes;
      hn::StoreU(by_signs(spread(active, i), values[row].pieces[i], hn::LoadU(kU32, to)), kU32, to);
    }
  }
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
