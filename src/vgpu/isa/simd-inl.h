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
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a new variable.
#undef WAVESTEP_EACH_PIECE
#if HWY_TARGET == HWY_AVX2
#define WAVESTEP_EACH_PIECE(piece) \
  _Pragma("GCC unroll 8") for (unsigned piece = 0; piece < kPieces; ++piece)
#else
#define WAVESTEP_EACH_PIECE(piece) for (unsigned piece = 0; piece < kPieces; ++piece)
#endif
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

HWY_INLINE U splat(uint32_t value) { return hn::Set(kU32, value); }
HWY_INLINE U piece_of(const Row& row, unsigned piece) {
  return hn::Load(kU32, row.data() + piece * kPieceLanes);
}
HWY_INLINE void set_piece(Row& row, unsigned piece, U value) {
  hn::Store(value, kU32, row.data() + piece * kPieceLanes);
}

HWY_INLINE Mask mask_of(LaneMask lanes, unsigned piece) {
  static constexpr Row kLaneBits = [] {
    Row bits{};
    for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane % 32;
    return bits;
  }();
  const unsigned lane = piece * kPieceLanes;
  return hn::TestBit(splat(lanes >> (lane & 32)), piece_of(kLaneBits, piece % (kPieces / 2)));
}

/// A row that has been computed and not yet written.
struct Pieces {
  U values[kPieces];

  HWY_INLINE U& operator[](unsigned piece) { return values[piece]; }

  /// The lanes whose top bit is set.
  HWY_INLINE LaneMask signs() const {
    LaneMask lanes = 0;
#if HWY_TARGET == HWY_AVX2
    // Narrowing to bytes keeps the signs, and is several times faster than a mask for each piece.
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
#pragma GCC unroll 2
    for (unsigned i = 0; i < kPieces; i += 4) {
      const __m256i bytes =
          _mm256_packs_epi16(_mm256_packs_epi32(values[i].raw, values[i + 1].raw),
                             _mm256_packs_epi32(values[i + 2].raw, values[i + 3].raw));
      const uint32_t half = _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order));
      lanes |= LaneMask{half} << i * kPieceLanes;
    }
#else
    static_assert(kPieceLanes == 1);
    WAVESTEP_EACH_PIECE(i) lanes |= LaneMask{hn::GetLane(values[i]) >> 31} << i;
#endif
    return lanes;
  }

  HWY_INLINE void write_to(Row& row, LaneMask lanes) const {
    if (lanes == kAllLanes) {
      WAVESTEP_EACH_PIECE(i) set_piece(row, i, values[i]);
    } else {
      WAVESTEP_EACH_PIECE(i) {
        set_piece(row, i, hn::IfThenElse(mask_of(lanes, i), values[i], piece_of(row, i)));
      }
    }
  }
};

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
