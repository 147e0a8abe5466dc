#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "support/address.h"
#include "support/lane_mask.h"

// An access, cut up by the lines of memory that it touches.

namespace wavestep::vgpu {

/// So that a line's bytes make one mask.
constexpr unsigned kLineSize = 64;

/// Which lane touched which byte of a line.
struct LaneLayout {
  uint8_t lane = 0;
  int8_t offset = 0;   ///< Where that lane's bytes begin, which may be in the line before.
  uint8_t stride = 0;  ///< From one lane to the next. Zero if there is no next.

  unsigned lane_at(unsigned byte) const {
    return stride == 0 ? lane : lane + (static_cast<int>(byte) - offset) / stride;
  }
};

struct Piece {
  uint64_t line = 0;  ///< Its address.
  uint64_t bytes = 0;
  LaneLayout layout;
};

constexpr uint64_t byte_mask(unsigned first, unsigned count) { return first_lanes(count) << first; }

/// For lanes from `lane` on that fill a range with `stride` bytes each, or all touch the whole.
template <class Visit>
void each_piece(AddressRange range, unsigned lane, unsigned stride, Visit&& visit) {
  const unsigned skipped = range.begin % kLineSize;
  Piece piece{
      range.begin - skipped,
      ~uint64_t{0} << skipped,
      {static_cast<uint8_t>(lane), static_cast<int8_t>(skipped), static_cast<uint8_t>(stride)}};
  for (; range.end - piece.line > kLineSize; piece.line += kLineSize) {
    visit(piece);
    piece.bytes = ~uint64_t{0};
    if (stride == 0) continue;
    const unsigned distance = kLineSize - piece.layout.offset;
    piece.layout.lane += distance / stride;
    piece.layout.offset = static_cast<int8_t>(-static_cast<int>(distance % stride));
  }
  piece.bytes &= byte_mask(0, range.end - piece.line);
  visit(piece);
}

/// For lanes with any addresses, and at most a line's bytes each. Neighbours that are evenly spaced
/// in one line make one piece.
template <class AddressOf, class Visit>
void each_piece(LaneMask lanes, unsigned size, AddressOf address_of, Visit&& visit) {
  while (lanes != 0) {
    const unsigned first = std::countr_zero(lanes);
    const uint64_t address = address_of(first);
    const unsigned offset = address % kLineSize;
    lanes &= lanes - 1;
    while (lanes != 0 && address_of(std::countr_zero(lanes)) == address) lanes &= lanes - 1;
    if (offset + size > kLineSize) {
      each_piece(AddressRange{address, address + size}, first, 0, visit);
      continue;
    }
    Piece piece{address - offset,
                byte_mask(offset, size),
                {static_cast<uint8_t>(first), static_cast<int8_t>(offset)}};
    const unsigned neighbours = first < 63 ? std::countr_one(lanes >> (first + 1)) : 0;
    const uint64_t stride = neighbours != 0 ? address_of(first + 1) - address : 0;
    if (stride >= size && stride <= kLineSize - offset - size) {
      piece.layout.stride = stride;
      const uint64_t own = piece.bytes;
      unsigned taken = 0;
      for (uint64_t distance = stride;
           taken < neighbours && offset + distance + size <= kLineSize &&
           address_of(first + taken + 1) == address + distance;
           distance += stride, ++taken) {
        piece.bytes |= own << distance;
      }
      lanes &= ~first_lanes(first + taken + 1);
    }
    visit(piece);
  }
}

}  // namespace wavestep::vgpu
