#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "vgpu/check/memory/bits.h"
#include "vgpu/isa/memory_port.h"

namespace wavestep::vgpu {

/// The load that brought unknown bits into a wave.
struct Origin {
  uint64_t pc = 0;  ///< Zero in private memory whose unknown bits were never anywhere else.
  uint64_t address = 0;
  Space space = Space::Global;
  uint8_t lane = 0;
  uint8_t size = 0;
  /// The bits lay past the end of the memory. A compiler may widen a load so, but never uses them.
  bool is_overhang = false;
  uint32_t stack_pointer = 0;
  uint32_t frame_pointer = 0;
  uint64_t return_address = 0;  ///< Zero in the kernel itself.

  /// `address` is that of one `lane`. These are all the lanes', until bits go from one to another.
  struct Lanes {
    LaneMask marked = 0;
    std::array<uint64_t, kLanes> addresses{};
  };
  std::shared_ptr<const Lanes> lanes;

  /// With the address of the lane that uses the bits, if that is known.
  Origin for_lane(unsigned user) const {
    Origin own = *this;
    if (lanes && has_lane(lanes->marked, user)) {
      own.lane = user;
      own.address = lanes->addresses[user];
    }
    return own;
  }
};

/// The unknown bits in one dword of each lane. A scalar register uses lane 0.
struct Marks {
  Row bits{};
  LaneMask lanes = 0;     ///< Those that have any.
  LaneMask computed = 0;  ///< Those of them that have `Bits::computed` ones.
  Origin origin;          ///< Of the latest.

  Bits in_lane(unsigned lane, uint32_t value = 0) const {
    return {value, bits[lane], has_lane(computed, lane) ? bits[lane] : 0};
  }
  /// Takes the low dword.
  void set(unsigned lane, Bits value) {
    const LaneMask bit = lane_bit(lane);
    bits[lane] = value.unknown;
    lanes = bits[lane] != 0 ? lanes | bit : lanes & ~bit;
    computed =
        (static_cast<uint32_t>(value.computed) != 0 ? computed | bit : computed & ~bit) & lanes;
  }
  void clear(LaneMask cleared) {
    for_each_lane(lanes & cleared, [&](unsigned lane) { bits[lane] = 0; });
    lanes &= ~cleared;
    computed &= lanes;
  }
  /// Replaces the `written` lanes with those of `other`.
  void merge(LaneMask written, const Marks& other) {
    clear(written & ~other.lanes);
    const LaneMask added = other.lanes & written;
    if (added == 0) return;
    for_each_lane(added, [&](unsigned lane) { bits[lane] = other.bits[lane]; });
    lanes |= added;
    computed = (computed & ~added) | (other.computed & added);
    origin = other.origin;
  }
};

/// A use of unknown bits that is a finding.
struct Use {
  enum class Kind : uint8_t { Branch, Address, Store };

  Kind kind{};
  LaneMask lanes = 0;  ///< None if there is no such use.
  Origin origin;
};

}  // namespace wavestep::vgpu
