// Where the lanes of a memory step lie, and the move of those that lie evenly. Only for AVX2.

#pragma once

#include <optional>
#include <utility>

#include "vgpu/isa/piece_moves-inl.h"
#include "vgpu/isa/step.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

// The operands of these steps.
constexpr unsigned kAddress = 0, kBase = 1, kData = 2, kSecondData = 3;

HWY_INLINE uint64_t pair_of(const Execution& x, Operand operand) {
  uint64_t value = 0;
  std::memcpy(&value, operand.in(x), sizeof value);
  return value;
}

/// Whether each active lane has `start + lane * stride` in `row`.
HWY_INLINE bool lies_on_line(const WaveState& wave, const Row& row, uint32_t start, uint32_t stride,
                             const Row* high = nullptr, uint32_t wanted_high = 0) {
  const size_t halves = wave.lane_count / kHalfLanes;
  U expected = splat(start) + multiples_of(stride);
  size_t half = 0;
  do {
    HalfRow agrees;
    WAVESTEP_EACH_PIECE_OF_HALF(i) {
      const unsigned piece = half * (kHalfLanes / kPieceLanes) + i;
      agrees[i] = hn::VecFromMask(kU32, piece_of(row, piece) == expected);
      if (high != nullptr)
        agrees[i] &= hn::VecFromMask(kU32, piece_of(*high, piece) == splat(wanted_high));
      expected += splat(stride * kPieceLanes);
    }
    if ((~agrees.signs() & wave.scalars[kExec + half]) != 0) return false;
  } while (++half < halves);
  return true;
}

/// The addresses of a vector memory instruction, as a common part plus a dword for each lane.
template <Route Way>
class Lanes {
 public:
  static constexpr bool kIsLocal = Way == Route::Local || Way == Route::LocalPair;

  HWY_INLINE Lanes(const Execution& x, const Step& step, unsigned first)
      : low(step.sources[kAddress].row(x)), common_(int64_t{step.number}) {
    if constexpr (Way == Route::Based) common_ += pair_of(x, step.sources[kBase]);
    if constexpr (kHasHigh) {
      top_ = (&low)[1][first];
      common_ += uint64_t{top_} << 32;
    }
    if constexpr (Way == Route::LocalPair) common_ = 0;
  }

  HWY_INLINE bool lie_on_line(const WaveState& wave, uint32_t start, uint32_t stride) const {
    return lies_on_line(wave, low, start, stride, kHasHigh ? &low + 1 : nullptr, top_);
  }

  /// Whether all lanes are `Stride` apart: all along the row, or only within each piece.
  template <unsigned Width, unsigned Stride, bool InLine>
  HWY_INLINE bool lie_evenly() const {
    static constexpr Row kSteps = [] {
      Row steps{};
      for (unsigned lane = 0; lane < kLanes; ++lane) steps[lane] = lane * Stride;
      return steps;
    }();
    // Hidden from the compiler, which would build each piece in several instructions.
    const Row* steps = &kSteps;
    asm("" : "+r"(steps));
    U differences = splat(0);
    WAVESTEP_EACH_PIECE_OF(Width, i) {
      U expected = splat(low[InLine ? 0 : i * kPieceLanes]);
      if constexpr (Stride != 0) expected += piece_of(*steps, InLine ? i : 0);
      differences |= piece_of(low, i) ^ expected;
      if constexpr (kHasHigh) differences |= piece_of((&low)[1], i) ^ splat(top_);
    }
    return _mm256_testz_si256(differences.raw, differences.raw) != 0;
  }

  /// The least and the greatest of the dwords with which the pieces start.
  template <unsigned Width>
  HWY_INLINE std::pair<uint32_t, uint32_t> extremes() const {
    U least = piece_of(low, 0), greatest = least;
    WAVESTEP_EACH_PIECE_OF(Width, i) {
      least = hn::Min(least, piece_of(low, i));
      greatest = hn::Max(greatest, piece_of(low, i));
    }
    return {hn::GetLane(least), hn::GetLane(greatest)};
  }

  /// Copies the dwords, with the first active lane's for those that are inactive, and gives their
  /// extremes. Nothing if the lanes differ in the upper half of their addresses.
  HWY_INLINE std::optional<std::pair<uint32_t, uint32_t>> survey(const WaveState& wave,
                                                                 unsigned first, Row& copy) const {
    const U usual = splat(low[first]);
    U least = usual, greatest = usual, differences = splat(0);
    for (size_t half = 0; half < wave.lane_count / kHalfLanes; ++half) {
      WAVESTEP_EACH_PIECE_OF_HALF(i) {
        const unsigned piece = half * kPieces / 2 + i;
        const U active = spread(wave.scalars[kExec + half], i);
        const U dwords = by_signs(active, piece_of(low, piece), usual);
        set_piece(copy, piece, dwords);
        least = hn::Min(least, dwords);
        greatest = hn::Max(greatest, dwords);
        if constexpr (kHasHigh)
          differences |= by_signs(active, piece_of((&low)[1], piece) ^ splat(top_), splat(0));
      }
    }
    if (!hn::AllTrue(kU32, differences == splat(0))) return std::nullopt;
    return std::pair(hn::GetLane(hn::MinOfLanes(kU32, least)),
                     hn::GetLane(hn::MaxOfLanes(kU32, greatest)));
  }

  /// In LDS they wrap.
  HWY_INLINE uint64_t address(uint32_t dword) const {
    return kIsLocal ? static_cast<uint32_t>(common_ + dword) : common_ + dword;
  }
  HWY_INLINE bool is_in(const Step& step, AddressRange aperture) const {
    return kHasHigh && top_ == aperture.begin >> 32 &&
           step.instruction->operation->movement.route == Route::Flat;
  }

  /// Null unless the step may touch all the bytes.
  HWY_INLINE std::byte* find(Execution& x, const Step& step, Direction direction, uint64_t address,
                             uint64_t size) const {
    if (kIsLocal) return x.memory.local().find(address, size);
    if (is_in(step, kLocalAperture))
      return x.memory.local().find(address - kLocalAperture.begin, size);
    return x.memory.clearing(step.site, direction).find(address, size);
  }

  const Row& low;

 private:
  static constexpr bool kHasHigh = Way == Route::Global;

  uint64_t common_;
  uint32_t top_ = 0;
};

constexpr unsigned elements_of(Route route) { return route == Route::LocalPair ? 2 : 1; }

/// A pair's step has the two offsets in dwords. Any other's is part of the addresses.
template <Route Via>
HWY_INLINE uint64_t offset_of(const Step& step, unsigned element) {
  return Via == Route::LocalPair ? 4 * (static_cast<uint32_t>(step.number) >> 16 * element & 0xffff)
                                 : 0;
}

/// How much further than the addresses themselves an access reaches.
template <Route Via>
HWY_INLINE uint64_t reach_of(const Step& step) {
  return std::max(offset_of<Via>(step, 0), offset_of<Via>(step, 1));
}

/// Moves the rows of an access whose pieces begin at `start(piece)`.
/// `Width` is that of a wave whose lanes are all active, or zero for any wave.
template <Route Via, Direction Way, unsigned Size, unsigned Stride, unsigned Width, class Start>
HWY_INLINE void move(Execution& x, const Step& step, Start start) {
  using Pieces = Layout<Size, Stride>;
  constexpr unsigned kElements = elements_of(Via);
  const std::array offsets = {offset_of<Via>(step, 0), offset_of<Via>(step, 1)};
  if constexpr (Way == Direction::Load) {
    constexpr unsigned kCount = kElements * Pieces::kDwords;
    load_rows<kCount, Width>(
        *x.wave, &step.results[0].row(x), [&](size_t piece, U(&all)[kCount]) HWY_ATTR {
          WAVESTEP_UNROLLED for (unsigned element = 0; element < kElements; ++element) {
            U values[Pieces::kDwords];
            Pieces::load(start(piece) + offsets[element], values);
            WAVESTEP_UNROLLED for (unsigned i = 0; i < Pieces::kDwords; ++i) {
              all[element * Pieces::kDwords + i] = values[i];
            }
          }
        });
  } else {
    WAVESTEP_UNROLLED for (unsigned element = 0; element < kElements; ++element) {
      const Row* rows = &step.sources[kData + element].row(x);
      if constexpr (Stride == 0) {
        Pieces::store_lane(start(0) + offsets[element], rows, std::bit_width(x.exec()) - 1);
      } else {
        store_rows<Size, Width>(*x.wave, rows,
                                [&](size_t piece) { return start(piece) + offsets[element]; });
      }
    }
  }
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
