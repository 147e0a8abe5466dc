// Loads and stores of whole rows whose pieces each lie evenly in memory. Only for AVX2.

#pragma once

#include <cstring>

#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

/// Each lane has `Size` bytes, which are `Stride` bytes after those of the lane before it.
/// A 64-bit access may be atomic, so it is never torn in two.
template <unsigned Size, unsigned Stride>
struct Layout {
  static constexpr unsigned kDwords = (Size + 3) / 4;
  static constexpr unsigned kPieceStride = kPieceLanes * Stride;

  using Unit =
      std::conditional_t<Size == 1, uint8_t, std::conditional_t<Size == 2, uint16_t, uint32_t>>;
  static constexpr hn::Rebind<Unit, decltype(kU32)> kUnits{};

  /// From the first byte of so many lanes to the last.
  static constexpr uint64_t extent(unsigned lanes) { return uint64_t{lanes - 1} * Stride + Size; }

  static HWY_INLINE void load(const std::byte* from, U (&values)[kDwords]) {
    const auto* units = reinterpret_cast<const Unit*>(from);
    if constexpr (Stride == 0 && Size == 8) {
      const U both = bits(U{_mm256_broadcastq_epi64(_mm_loadu_si64(from))});
      values[0] = hn::DupEven(both);
      values[1] = hn::DupOdd(both);
    } else if constexpr (Stride == 0) {
      WAVESTEP_UNROLLED for (unsigned i = 0; i < kDwords; ++i) {
        Unit unit;
        std::memcpy(&unit, from + 4 * i, sizeof unit);
        values[i] = splat(unit);
      }
    } else if constexpr (Size < 4) {
      values[0] = hn::PromoteTo(kU32, hn::LoadU(kUnits, units));
    } else if constexpr (Stride == 4) {
      WAVESTEP_UNROLLED for (unsigned i = 0; i < kDwords; ++i) values[i] =
          hn::LoadU(kU32, units + i);
    } else if constexpr (Size == 8) {
      hn::LoadInterleaved2(kU32, units, values[0], values[1]);
    } else if constexpr (Size == 12) {
      hn::LoadInterleaved3(kU32, units, values[0], values[1], values[2]);
    } else {
      hn::LoadInterleaved4(kU32, units, values[0], values[1], values[2], values[3]);
    }
  }

  static HWY_INLINE void store(std::byte* to, const Row* rows, unsigned piece) {
    static_assert(Stride == Size);
    auto* units = reinterpret_cast<Unit*>(to);
    const auto dword = [&](unsigned i) HWY_ATTR { return piece_of(rows[i], piece); };
    if constexpr (Size < 4) {
      hn::StoreU(hn::TruncateTo(kUnits, dword(0)), kUnits, units);
    } else if constexpr (Size == 4) {
      hn::StoreU(dword(0), kU32, units);
    } else if constexpr (Size == 8) {
      hn::StoreInterleaved2(dword(0), dword(1), kU32, units);
    } else if constexpr (Size == 12) {
      hn::StoreInterleaved3(dword(0), dword(1), dword(2), kU32, units);
    } else {
      hn::StoreInterleaved4(dword(0), dword(1), dword(2), dword(3), kU32, units);
    }
  }

  static HWY_INLINE void store_lane(std::byte* to, const Row* rows, unsigned lane) {
    if constexpr (Size == 8) {
      const uint64_t both = rows[0][lane] | uint64_t{rows[1][lane]} << 32;
      std::memcpy(to, &both, sizeof both);
    } else {
      for (unsigned i = 0; i < kDwords; ++i) std::memcpy(to + 4 * i, &rows[i][lane], sizeof(Unit));
    }
  }
};

/// Calls `load(piece, values)` for each piece, and puts the values in the active lanes of `rows`.
/// Here and below, a `Width` other than zero is that of a wave whose lanes are all active.
template <unsigned Count, unsigned Width, class Load>
HWY_INLINE void load_rows(const WaveState& wave, Row* rows, Load load) {
  if constexpr (Width != 0) {
    WAVESTEP_EACH_PIECE_OF(Width, i) {
      U values[Count];
      load(i, values);
      WAVESTEP_UNROLLED for (unsigned row = 0; row < Count; ++row)
          set_piece(rows[row], i, values[row]);
    }
    return;
  }
  const size_t halves = wave.lane_count / kHalfLanes;
  uint32_t* to[Count];
  for (unsigned row = 0; row < Count; ++row) to[row] = rows[row].data();
  size_t half = 0;
  do {
    HalfRow loaded[Count];
    WAVESTEP_EACH_PIECE_OF_HALF(i) {
      U values[Count];
      load(half * (kHalfLanes / kPieceLanes) + i, values);
      WAVESTEP_UNROLLED for (unsigned row = 0; row < Count; ++row) loaded[row][i] = values[row];
    }
    write_half<Count>(loaded, to, half, wave.scalars[kExec + half]);
  } while (++half < halves);
}

/// Stores a row of dwords in memory that no other thread uses, so that the inactive lanes' part of
/// it can be read and written back.
HWY_INLINE void store_row_alone(const WaveState& wave, std::byte* to, const Row& row) {
  const size_t halves = wave.lane_count / kHalfLanes;
  auto* const dwords = reinterpret_cast<uint32_t*>(to);
  size_t half = 0;
  do {
    HalfRow values;
    WAVESTEP_EACH_PIECE_OF_HALF(i) values[i] = piece_of(row, half * (kHalfLanes / kPieceLanes) + i);
    write_half<1>(&values, &dwords, half, wave.scalars[kExec + half]);
  } while (++half < halves);
}

/// `start(piece)` says where each piece goes.
template <unsigned Size, unsigned Width, class Start>
HWY_INLINE void store_rows(const WaveState& wave, const Row* rows, Start start) {
  using Dense = Layout<Size, Size>;
  if constexpr (Width != 0) {
    WAVESTEP_EACH_PIECE_OF(Width, i) Dense::store(start(i), rows, i);
    return;
  }
  constexpr LaneMask kWholePiece = first_lanes(kPieceLanes);
  unsigned piece = 0;
  for (LaneMask left = wave.exec(); left != 0; ++piece) {
    if (static_cast<uint32_t>(left) == UINT32_MAX) [[likely]] {
      WAVESTEP_EACH_PIECE_OF_HALF(i) Dense::store(start(piece + i), rows, piece + i);
      piece += kHalfLanes / kPieceLanes - 1;
      left >>= kHalfLanes;
      continue;
    }
    if ((left & kWholePiece) == kWholePiece) {
      Dense::store(start(piece), rows, piece);
    } else {
      for (LaneMask lanes = left & kWholePiece; lanes != 0; lanes &= lanes - 1) {
        const unsigned lane = std::countr_zero(lanes);
        Dense::store_lane(start(piece) + lane * Size, rows, piece * kPieceLanes + lane);
      }
    }
    left >>= kPieceLanes;
  }
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
