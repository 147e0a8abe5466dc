#pragma once

#include <cstddef>
#include <cstdint>

#include "vgpu/isa/wave_state.h"

// The terms in which memory instructions, the memory port and the row movers talk.

namespace wavestep::vgpu {

/// How the lanes' addresses lie relative to an origin.
enum class Pattern : uint8_t {
  Uniform,      ///< All at the origin.
  Consecutive,  ///< Lane n at 4n.
  Near,         ///< At the signed distances in `low`.
  Far,          ///< At the 64-bit distances in `low` and `high`.
};

/// The addresses of one instruction's active lanes, of which there is at least one. It is a copy,
/// since a load may overwrite the registers that they came from.
struct Addresses {
  Addresses() {}  // NOLINT(modernize-use-equals-default): leaves the rows unset, for speed.
  Addresses(LaneMask active, uint64_t address) : lanes(active), origin(address) {}

  LaneMask lanes = 0;
  uint64_t origin = 0;
  Pattern pattern = Pattern::Uniform;
  int32_t least = 0;  ///< The extremes of the distances, unless the pattern is `Far`.
  int32_t greatest = 0;
  Row low;
  Row high;

  /// How many lanes of the rows are set. For `Near`, the inactive ones among them are at zero.
  unsigned width() const { return lanes >> 32 != 0 ? kLanes : kLanes / 2; }

  int64_t distance(unsigned lane) const {
    switch (pattern) {
      case Pattern::Uniform: return 0;
      case Pattern::Consecutive: return int64_t{4} * lane;
      case Pattern::Near: return static_cast<int32_t>(low[lane]);
      default: return static_cast<int64_t>(low[lane] | uint64_t{high[lane]} << 32);
    }
  }

  /// Calls `visit(lane, distance)` for each active lane, in ascending order.
  template <class Visit>
  [[gnu::always_inline]] void each_lane(Visit visit) const {
    const size_t count = width();
    if (pattern != Pattern::Near || lanes != first_lanes(count)) {
      for (LaneMask left = lanes; left != 0; left &= left - 1)
        visit(std::countr_zero(left), distance(std::countr_zero(left)));
      return;
    }
    for (size_t first = 0; first < count; first += 8) {
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) visit(first + i, static_cast<int32_t>(low[first + i]));
    }
  }
};

/// Addresses that have been checked and found in this process's memory. Never `Far`.
struct Block {
  const Addresses& addresses;
  std::byte* origin = nullptr;
  unsigned dword_stride = 4;  ///< Larger in private memory, which is interleaved.
  bool contended = false;     ///< Other threads and processes may be using it.

  std::byte* at(unsigned lane) const { return origin + addresses.distance(lane); }
};

struct Transfer;
using Mover = void (*)(const Block&, const Transfer&);

enum class Direction : uint8_t { Load, Store, Atomic };

/// What moves between registers and memory. Less than a dword is the low part of a register.
struct Transfer {
  Direction direction = Direction::Load;
  unsigned size = 0;       ///< Bytes for each lane.
  Mover atomic = nullptr;  ///< Carries out an atomic operation.
  Row* result = nullptr;   ///< Null for an atomic that returns nothing.
  const Row* data = nullptr;
  const Row* second = nullptr;  ///< An atomic's second operand.
};

/// The part of a register that a load or store of less than a dword uses.
enum class Part : uint8_t { Whole, LowHalf, HighHalf };

/// How a memory operation finds its addresses, where a trace has a quick way to do the same.
enum class Route : uint8_t {
  None,
  Flat,
  Global,
  Based,  ///< Global, for an instruction that has a scalar base.
  Scratch,
  Buffer,
  Local,
  LocalPair,  ///< Two elements, whose offsets count in units of `Operation::variant` elements.
  Scalar,
};

/// What a memory operation moves, whichever way it finds its addresses.
struct Movement {
  Direction direction = Direction::Load;
  uint8_t size = 0;
  bool sign_extends = false;
  Part part = Part::Whole;
  Mover atomic = nullptr;
  Route route = Route::None;
};

}  // namespace wavestep::vgpu
