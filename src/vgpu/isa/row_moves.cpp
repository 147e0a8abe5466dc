#include "vgpu/isa/row_moves.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/row_moves.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

constexpr LaneMask kWholePiece = first_lanes(kPieceLanes);

void merge(Row& to, const Row& from, LaneMask lanes) {
  Pieces value;
  WAVESTEP_EACH_PIECE(i) value[i] = piece_of(from, i);
  value.write_to(to, lanes);
}

HWY_INLINE bool is_zero(U value) { return hn::AllTrue(kU32, value == hn::Zero(kU32)); }

template <bool AllActive>
HWY_INLINE U if_active(U value, LaneMask lanes, unsigned piece) {
  return AllActive ? value : hn::IfThenElseZero(mask_of(lanes, piece), value);
}

HWY_INLINE PiecePattern pattern_of_pieces(const Row& low) {
  U any_distance = hn::Zero(kU32), any_gap = hn::Zero(kU32);
  WAVESTEP_EACH_PIECE(i) {
    const U distance = piece_of(low, i) - splat(low[i * kPieceLanes]);
    any_distance |= distance;
    any_gap |= distance ^ hn::ShiftLeft<2>(hn::Iota(kU32, 0));
  }
  if (is_zero(any_distance)) return PiecePattern::Uniform;
  return is_zero(any_gap) ? PiecePattern::Consecutive : PiecePattern::None;
}

/// Gives false if the addresses are too far apart for 32-bit distances.
template <bool AllActive>
HWY_INLINE bool survey_near(const Row& low, const Row* high, LaneMask lanes, Addresses& out) {
  const unsigned first = AllActive ? 0 : std::countr_zero(lanes);
  const unsigned last = AllActive ? kLanes - 1 : std::bit_width(lanes) - 1;
  out.origin = low[first];
  if (high != nullptr) {
    const U expected = splat((*high)[first]);
    U differences = hn::Zero(kU32);
    WAVESTEP_EACH_PIECE(i)
    differences |= if_active<AllActive>(piece_of(*high, i) ^ expected, lanes, i);
    if (!is_zero(differences)) return false;
    out.origin |= uint64_t{(*high)[first]} << 32;
  }

  Pieces distances;
  U any_distance = hn::Zero(kU32), any_gap = hn::Zero(kU32);
  const U origin = splat(low[first]), steps = hn::ShiftLeft<2>(hn::Iota(kU32, 0) - splat(first));
  WAVESTEP_EACH_PIECE(i) {
    const U distance = piece_of(low, i) - origin;
    distances[i] = if_active<AllActive>(distance, lanes, i);
    any_distance |= distances[i];
    any_gap |= if_active<AllActive>(distance ^ (steps + splat(4 * kPieceLanes * i)), lanes, i);
  }
  if (is_zero(any_distance)) {
    out.pattern = Pattern::Uniform;
    out.least = out.greatest = 0;
    return true;
  }
  if (is_zero(any_gap)) {
    out.pattern = Pattern::Consecutive;
    out.origin -= uint64_t{4} * first;
    out.least = static_cast<int32_t>(4 * first);
    out.greatest = static_cast<int32_t>(4 * last);
    return low[last] > low[first];
  }
  I least = hn::Zero(kI32), greatest = least;
  WAVESTEP_EACH_PIECE(i) {
    set_piece(out.low, i, distances[i]);
    least = hn::Min(least, hn::BitCast(kI32, distances[i]));
    greatest = hn::Max(greatest, hn::BitCast(kI32, distances[i]));
  }
  out.pattern = Pattern::Near;
  if (AllActive) out.pieces = pattern_of_pieces(low);
  out.least = hn::GetLane(hn::MinOfLanes(kI32, least));
  out.greatest = hn::GetLane(hn::MaxOfLanes(kI32, greatest));
  return int64_t{low[first]} + out.least >= 0 && int64_t{low[first]} + out.greatest <= UINT32_MAX;
}

void survey(const Row& low, const Row* high, LaneMask lanes, Addresses& out) {
  out.lanes = lanes;
  out.pieces = PiecePattern::None;
  if (lanes == kAllLanes ? survey_near<true>(low, high, lanes, out)
                         : survey_near<false>(low, high, lanes, out)) {
    return;
  }
  out.pattern = Pattern::Far;
  out.origin = 0;
  out.low = low;
  out.high = high != nullptr ? *high : Row{};
}

template <class T>
HWY_INLINE T read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
HWY_INLINE void write(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Calls `visit(lane, distance)` for each lane, in ascending order.
template <class Visit>
HWY_INLINE void each_lane(const Addresses& addresses, Visit visit) {
  if (addresses.pattern == Pattern::Near && addresses.lanes == kAllLanes) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kLanes; ++lane)
      visit(lane, static_cast<int32_t>(addresses.low[lane]));
  } else {
    for_each_lane(addresses.lanes, [&](unsigned lane) { visit(lane, addresses.distance(lane)); });
  }
}

/// Calls `whole(piece)` where a piece's lanes are all active and `single(lane)` for the others,
/// since the memory of an inactive lane may be someone else's or nobody's.
template <class Whole, class Single>
HWY_INLINE void each_run(LaneMask lanes, Whole whole, Single single) {
  if (lanes == kAllLanes) {
    WAVESTEP_EACH_PIECE(i) whole(i);
    return;
  }
  while (lanes != 0) {
    const unsigned lane = std::countr_zero(lanes);
    if (lane % kPieceLanes == 0 && (lanes >> lane & kWholePiece) == kWholePiece) {
      whole(lane / kPieceLanes);
      lanes &= ~(kWholePiece << lane);
    } else {
      single(lane);
      lanes &= lanes - 1;
    }
  }
}

HWY_INLINE const std::byte* start_of_piece(const Addresses& addresses, const std::byte* origin,
                                           unsigned piece) {
  return origin + static_cast<int32_t>(addresses.low[piece * kPieceLanes]);
}

template <class T>
HWY_INLINE void load_row(const Addresses& addresses, const std::byte* origin, Row& row) {
  if (addresses.pattern == Pattern::Uniform) {
    Pieces value;
    const U loaded = splat(read<T>(origin));
    WAVESTEP_EACH_PIECE(i) value[i] = loaded;
    value.write_to(row, addresses.lanes);
  } else if (addresses.pattern == Pattern::Consecutive && sizeof(T) == 4) {
    const auto* dwords = reinterpret_cast<const uint32_t*>(origin);
    each_run(
        addresses.lanes,
        [&](unsigned i) HWY_ATTR { set_piece(row, i, hn::LoadU(kU32, dwords + i * kPieceLanes)); },
        [&](unsigned lane) { row[lane] = read<T>(origin + 4 * lane); });
  } else if (addresses.pieces == PiecePattern::Uniform) {
    WAVESTEP_EACH_PIECE(i) set_piece(row, i, splat(read<T>(start_of_piece(addresses, origin, i))));
  } else if (addresses.pieces == PiecePattern::Consecutive && sizeof(T) == 4) {
    WAVESTEP_EACH_PIECE(i) {
      const auto* dwords = reinterpret_cast<const uint32_t*>(start_of_piece(addresses, origin, i));
      set_piece(row, i, hn::LoadU(kU32, dwords));
    }
  } else {
    each_lane(addresses,
              [&](unsigned lane, int64_t distance) { row[lane] = read<T>(origin + distance); });
  }
}

template <class T>
HWY_INLINE void store_row(const Addresses& addresses, std::byte* origin, const Row& row) {
  if (addresses.pattern == Pattern::Uniform) {
    write<T>(origin, row[std::bit_width(addresses.lanes) - 1]);
  } else if (addresses.pattern == Pattern::Consecutive && sizeof(T) == 4) {
    auto* dwords = reinterpret_cast<uint32_t*>(origin);
    each_run(
        addresses.lanes,
        [&](unsigned i) HWY_ATTR { hn::StoreU(piece_of(row, i), kU32, dwords + i * kPieceLanes); },
        [&](unsigned lane) { write<T>(origin + 4 * lane, row[lane]); });
  } else {
    each_lane(addresses,
              [&](unsigned lane, int64_t distance) { write<T>(origin + distance, row[lane]); });
  }
}

/// 64-bit atomic loads and stores are plain instructions, so they must not be torn in two.
bool must_stay_whole(const Block& block, const Transfer& transfer) {
  return transfer.size == 8 && block.contended;
}

void load(const Block& block, const Transfer& transfer) {
  Row* rows = transfer.result;
  if (transfer.size == 1) return load_row<uint8_t>(block.addresses, block.origin, *rows);
  if (transfer.size == 2) return load_row<uint16_t>(block.addresses, block.origin, *rows);
  if (must_stay_whole(block, transfer)) {
    return each_lane(block.addresses, [&, origin = block.origin](unsigned lane, int64_t distance) {
      const auto value = read<uint64_t>(origin + distance);
      rows[0][lane] = value;
      rows[1][lane] = value >> 32;
    });
  }
  for (unsigned dword = 0; dword < transfer.size / 4; ++dword) {
    load_row<uint32_t>(block.addresses, block.origin + dword * block.dword_stride, rows[dword]);
  }
}

void store(const Block& block, const Transfer& transfer) {
  const Row* rows = transfer.data;
  if (transfer.size == 1) return store_row<uint8_t>(block.addresses, block.origin, *rows);
  if (transfer.size == 2) return store_row<uint16_t>(block.addresses, block.origin, *rows);
  if (must_stay_whole(block, transfer)) {
    return each_lane(block.addresses, [&, origin = block.origin](unsigned lane, int64_t distance) {
      write(origin + distance, rows[0][lane] | uint64_t{rows[1][lane]} << 32);
    });
  }
  for (unsigned dword = 0; dword < transfer.size / 4; ++dword) {
    store_row<uint32_t>(block.addresses, block.origin + dword * block.dword_stride, rows[dword]);
  }
}

}  // namespace

const RowMoves* moves_for_target() {
  static constexpr RowMoves kMoves{merge, survey, load, store};
  return &kMoves;
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(moves_for_target);

const RowMoves& row_moves() { return *HWY_DYNAMIC_DISPATCH(moves_for_target)(); }

}  // namespace wavestep::vgpu
#endif
