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
  uint32_t* const row = to.data();
  for (size_t half = 0; lanes != 0; ++half, lanes >>= kHalfLanes) {
    HalfRow values;
    WAVESTEP_EACH_PIECE_OF_HALF(i) values[i] = piece_of(from, half * kPieces / 2 + i);
    write_half<1>(&values, &row, half, lanes);
  }
}

HWY_INLINE bool is_zero(U value) { return hn::AllTrue(kU32, value == hn::Zero(kU32)); }

template <bool AllActive>
HWY_INLINE U if_active(U value, LaneMask lanes, unsigned piece) {
  return AllActive
             ? value
             : by_signs(spread(lanes >> (piece * kPieceLanes & kHalfLanes), piece % (kPieces / 2)),
                        value, splat(0));
}

/// Gives false if the addresses are too far apart for 32-bit distances.
template <unsigned Width, bool AllActive>
HWY_INLINE bool survey_near(const Row& low, const Row* high, LaneMask lanes, Addresses& out) {
  const unsigned first = AllActive ? 0 : std::countr_zero(lanes);
  const unsigned last = AllActive ? Width - 1 : std::bit_width(lanes) - 1;
  out.origin = low[first];
  if (high != nullptr) {
    const U expected = splat((*high)[first]);
    U differences = hn::Zero(kU32);
    WAVESTEP_EACH_PIECE_OF(Width, i)
    differences |= if_active<AllActive>(piece_of(*high, i) ^ expected, lanes, i);
    if (!is_zero(differences)) return false;
    out.origin |= uint64_t{(*high)[first]} << 32;
  }

  U distances[Width / kPieceLanes];
  U any_distance = hn::Zero(kU32), any_gap = hn::Zero(kU32);
  const U origin = splat(low[first]), steps = multiples_of(4) - splat(4 * first);
  WAVESTEP_EACH_PIECE_OF(Width, i) {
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
  WAVESTEP_EACH_PIECE_OF(Width, i) {
    set_piece(out.low, i, distances[i]);
    least = hn::Min(least, hn::BitCast(kI32, distances[i]));
    greatest = hn::Max(greatest, hn::BitCast(kI32, distances[i]));
  }
  out.pattern = Pattern::Near;
  out.least = hn::GetLane(hn::MinOfLanes(kI32, least));
  out.greatest = hn::GetLane(hn::MaxOfLanes(kI32, greatest));
  return int64_t{low[first]} + out.least >= 0 && int64_t{low[first]} + out.greatest <= UINT32_MAX;
}

template <unsigned Width>
HWY_INLINE bool survey_near(const Row& low, const Row* high, LaneMask lanes, Addresses& out) {
  return lanes == first_lanes(Width) ? survey_near<Width, true>(low, high, lanes, out)
                                     : survey_near<Width, false>(low, high, lanes, out);
}

void survey(const Row& low, const Row* high, LaneMask lanes, Addresses& out) {
  out.lanes = lanes;
  if (out.width() == kLanes ? survey_near<kLanes>(low, high, lanes, out)
                            : survey_near<kHalfLanes>(low, high, lanes, out)) {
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

/// Calls `whole(piece)` where a piece's lanes are all active and `single(lane)` for the others,
/// since the memory of an inactive lane may be someone else's or nobody's.
template <class Whole, class Single>
HWY_INLINE void each_run(LaneMask lanes, Whole whole, Single single) {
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

template <class T>
HWY_INLINE void load_row(const Addresses& addresses, const std::byte* origin, Row& row) {
  if (addresses.pattern == Pattern::Uniform) {
    Row loaded;
    loaded.fill(read<T>(origin));
    merge(row, loaded, addresses.lanes);
  } else if (addresses.pattern == Pattern::Consecutive && sizeof(T) == 4) {
    const auto* dwords = reinterpret_cast<const uint32_t*>(origin);
    each_run(
        addresses.lanes,
        [&](unsigned i) HWY_ATTR { set_piece(row, i, hn::LoadU(kU32, dwords + i * kPieceLanes)); },
        [&](unsigned lane) { row[lane] = read<T>(origin + 4 * lane); });
  } else {
    addresses.each_lane(
        [&](size_t lane, int64_t distance) { row[lane] = read<T>(origin + distance); });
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
    addresses.each_lane(
        [&](size_t lane, int64_t distance) { write<T>(origin + distance, row[lane]); });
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
    return block.addresses.each_lane([&, origin = block.origin](size_t lane, int64_t distance) {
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
    return block.addresses.each_lane([&, origin = block.origin](size_t lane, int64_t distance) {
      write(origin + distance, rows[0][lane] | uint64_t{rows[1][lane]} << 32);
    });
  }
  if (transfer.size > 4 && block.dword_stride == 4) {
    // Where lanes overlap the highest wins, as it does in a trace.
    return for_each_lane(block.addresses.lanes, [&](unsigned lane) {
      for (size_t dword = 0; dword < transfer.size / 4; ++dword)
        write(block.at(lane) + 4 * dword, rows[dword][lane]);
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
