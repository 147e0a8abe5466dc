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
#undef WAVESTEP_EACH_PIECE
#if HWY_TARGET == HWY_AVX2
#define WAVESTEP_EACH_PIECE(piece) \
  _Pragma("GCC unroll 8") for (unsigned piece = 0; piece < kPieces; ++piece)
#else
#define WAVESTEP_EACH_PIECE(piece) for (unsigned piece = 0; piece < kPieces; ++piece)
#endif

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
static_assert(kPieceLanes <= 8, "a piece's mask must fit in a byte");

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

HWY_INLINE LaneMask lanes_of(Mask mask, unsigned piece) {
  uint8_t bits[8];
  hn::StoreMaskBits(kU32, mask, bits);
  return LaneMask{bits[0]} << piece * kPieceLanes;
}

/// A row that has been computed and not yet written.
struct Pieces {
  U values[kPieces];

  HWY_INLINE U& operator[](unsigned piece) { return values[piece]; }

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
