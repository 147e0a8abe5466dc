// The moves of steps in global memory that a `PageLender` keeps. Only for AVX2.

#pragma once

#include <cstdlib>

#include "vgpu/isa/lane_addresses-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

/// Carries out an access whose pieces are at `loan(piece)`.
template <Route Via, Direction Way, unsigned Size, unsigned Stride, class Loan>
HWY_INLINE void move_lent(Execution& x, const Step& step, uint64_t address, unsigned first,
                          Loan loan) {
  const uint32_t sample = Way == Direction::Store ? step.sources[kData].row(x)[first] : 0;
  x.memory.lender()->note_access(address, sample);
  move<Via, Way, Size, Stride, 0>(x, step, [&](size_t piece) { return loan(piece).bytes; });
  if (Way == Direction::Store && loan(0).twin != nullptr) {
    move<Via, Way, Size, Stride, 0>(x, step, [&](size_t piece) { return loan(piece).twin; });
  }
}

// These give false, having done nothing, if they do not apply.

/// The lanes lie evenly in one page.
template <Route Via, Direction Way, unsigned Size, unsigned Stride>
HWY_INLINE bool move_lent_line(Execution& x, const Step& step, const Lanes<Via>& lanes,
                               unsigned first) {
  using Pieces = Layout<Size, Stride>;
  const uint32_t dword = lanes.low[first], before = first * Stride;
  if (dword < before || !lanes.lie_on_line(*x.wave, dword - before, Stride)) return false;
  const uint64_t address = lanes.address(dword), size = Pieces::extent(x.wave->lane_count);
  if (dword - before > UINT32_MAX - size ||
      !x.memory.clearing(step.site, Way).has_paged(address - before, size)) {
    return false;
  }
  const PageLender::Loan line = x.memory.lender()->lend(address - before, size, Way);
  if (line.bytes == nullptr) return false;
  move_lent<Via, Way, Size, Stride>(
      x, step, address, first, [&](size_t piece) { return line + piece * Pieces::kPieceStride; });
  return true;
}

/// All the lanes are active, and each piece lies evenly in a page of its own.
template <Route Via, Direction Way, unsigned Size, unsigned Stride>
HWY_INLINE bool move_lent_pieces(Execution& x, const Step& step, const Lanes<Via>& lanes) {
  constexpr uint64_t kExtent = Layout<Size, Stride>::extent(kPieceLanes);
  // The handler makes an access for each lane of those that are `Far`, and the two must agree.
  constexpr int64_t kNear = 1 << 29;
  const unsigned lane_count = x.wave->lane_count;
  if (x.exec() != x.wave->all_lanes ||
      !(lane_count == kLanes ? lanes.template lie_evenly<kLanes, Stride, false>()
                             : lanes.template lie_evenly<kHalfLanes, Stride, false>())) {
    return false;
  }
  const Clearing& clearing = x.memory.clearing(step.site, Way);
  std::array<PageLender::Loan, kPieces> loans;
  for (size_t piece = 0; piece < lane_count / kPieceLanes; ++piece) {
    const uint32_t dword = lanes.low[piece * kPieceLanes];
    if (dword > UINT32_MAX - kExtent || std::abs(int64_t{dword} - lanes.low[0]) > kNear ||
        !clearing.has_paged(lanes.address(dword), kExtent))
      return false;
    loans[piece] = x.memory.lender()->lend(lanes.address(dword), kExtent, Way);
    if (loans[piece].bytes == nullptr) return false;
  }
  move_lent<Via, Way, Size, Stride>(x, step, lanes.address(lanes.low[0]), 0,
                                    [&](size_t piece) { return loans[piece]; });
  return true;
}

template <Route Via, Direction Way, unsigned Size>
HWY_INLINE bool move_lent_evenly(Execution& x, const Step& step, const Lanes<Via>& lanes) {
  const unsigned first = std::countr_zero(x.exec()), last = std::bit_width(x.exec()) - 1;
  bool is_done = false;
  if (lanes.low[first] == lanes.low[last]) {
    is_done = move_lent_line<Via, Way, Size, 0>(x, step, lanes, first);
  } else {
    is_done = move_lent_line<Via, Way, Size, Size>(x, step, lanes, first) ||
              move_lent_pieces<Via, Way, Size, Size>(x, step, lanes);
  }
  if constexpr (Way == Direction::Load) {
    is_done = is_done || move_lent_pieces<Via, Way, Size, 0>(x, step, lanes);
  }
  return is_done;
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
