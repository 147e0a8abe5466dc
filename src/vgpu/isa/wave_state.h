#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/dwarf_registers.h"
#include "support/lane_mask.h"
#include "vgpu/isa/arch.h"

namespace wavestep::vgpu {

/// Of the widest wave. A narrower one leaves the rest of each row unused, with anything in it.
constexpr unsigned kLanes = 64;
constexpr LaneMask kAllLanes = first_lanes(kLanes);

/// One vector register.
struct alignas(64) Row : std::array<uint32_t, kLanes> {};

/// Places in `WaveState::scalars`. The SGPRs come first.
constexpr unsigned kSgprCount = 106, kVcc = 106, kM0 = 124, kExec = 126, kFlatScratch = 128;
/// Takes what is written to the null register, which may be as much as the widest load.
constexpr unsigned kDiscarded = 130, kScalarCount = kDiscarded + 16;

/// Where a lane's byte lies in its wave's private memory: lanes are interleaved every four bytes.
constexpr uint64_t swizzle_private(uint64_t offset, unsigned lane, unsigned lane_count) {
  return (offset / 4 * lane_count + lane) * 4 + offset % 4;
}

/// MODE as a HIP kernel starts: round to nearest, keep denormals, DX10 clamp, IEEE.
constexpr uint32_t kDefaultMode = 0x3f0;

/// A call that has not returned yet.
struct Call {
  uint64_t return_address = 0;
  uint32_t stack_pointer = 0;  ///< The caller's s32 and s33.
  uint32_t frame_pointer = 0;
  LaneMask exec = 0;
};

/// Calls nested more deeply are not recorded.
constexpr size_t kMaxCalls = 16384;

/// All that an instruction can see of its wave. A plain value: copy it to take a snapshot.
struct WaveState {
  /// Set by `assign`.
  const Arch* arch = supported_archs().data();
  unsigned lane_count = kLanes;
  LaneMask all_lanes = kAllLanes;

  uint64_t pc = 0;
  std::array<uint32_t, kScalarCount> scalars{};
  bool scc = false;
  uint32_t mode = kDefaultMode;
  uint32_t trap_status = 0;
  uint32_t hardware_id = 0;  ///< What s_getreg reads as HW_ID.
  unsigned gpu = 0;          ///< Which of its process's GPUs the wave is on.

  /// Set by `reset`. An instruction that names a register past these counts is illegal.
  unsigned vgpr_count = 0;
  unsigned agpr_count = 0;
  std::vector<Row> rows;  ///< The VGPRs, then the AGPRs.

  /// Where the wave's private memory lies in global memory. Private accesses outside it fault.
  AddressRange private_memory;
  std::vector<Call> calls;        ///< Outermost first.
  uint64_t unrecorded_calls = 0;  ///< Those within the last of `calls`, past `kMaxCalls`.

  /// The instruction whose arithmetic exception was raised last. Run again, it completes.
  uint64_t trapped_at = 0;
  /// Likewise the one that observers had seen when the wave last stopped. They do not see it again.
  uint64_t shown_at = 0;
  uint64_t awaited_round = 0;  ///< Of the global barrier at which it waits, if it does.

  /// Says what kind of wave this is. It stays so through `reset`.
  void assign(const Arch& target, unsigned lanes);
  /// Readies this object for a new wave, reusing its storage. Vector registers keep whatever they
  /// held, as on hardware; all else is as in a new object.
  void reset(unsigned vgprs, unsigned agprs);

  /// Two scalar registers as one number.
  uint64_t pair(unsigned first) const {
    uint64_t value = 0;
    std::memcpy(&value, &scalars[first], sizeof value);
    return value;
  }
  void set_pair(unsigned first, uint64_t value) {
    std::memcpy(&scalars[first], &value, sizeof value);
  }

  /// A lane mask takes one scalar register in wave32, and two in wave64.
  LaneMask mask(unsigned first) const {
    return lane_count == kLanes ? pair(first) : scalars[first];
  }
  void set_mask(unsigned first, LaneMask lanes) {
    if (lane_count == kLanes) return set_pair(first, lanes);
    scalars[first] = static_cast<uint32_t>(lanes);
  }

  LaneMask exec() const { return mask(kExec); }
  void set_exec(LaneMask lanes) { set_mask(kExec, lanes); }

  Row& vgpr(unsigned index) { return rows[index]; }
  Row& agpr(unsigned index) { return rows[vgpr_count + index]; }

  /// The STATUS register, which only reflects other state.
  uint32_t status() const;

  /// Nothing if the wave has no such register.
  std::optional<Bytes> read_register(RegisterId id) const;
  /// Throws if there is no such register, it is read-only, or `value` has another size.
  void write_register(RegisterId id, ByteView value);
};

}  // namespace wavestep::vgpu
