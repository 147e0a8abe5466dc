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

namespace wavestep::vgpu {

constexpr unsigned kLanes = 64;
constexpr LaneMask kAllLanes = first_lanes(kLanes);

/// One vector register.
struct alignas(64) Row : std::array<uint32_t, kLanes> {};

/// Places in `WaveState::scalars`. The SGPRs come first.
constexpr unsigned kSgprCount = 102, kFlatScratch = 102, kVcc = 106, kM0 = 124, kExec = 126;
constexpr unsigned kScalarCount = 128;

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
  uint64_t pc = 0;
  std::array<uint32_t, kScalarCount> scalars{};
  bool scc = false;
  uint32_t mode = kDefaultMode;
  uint32_t trap_status = 0;
  uint32_t hardware_id = 0;  ///< What s_getreg reads as HW_ID.

  /// Set by `reset`. An instruction that names a register past these counts is illegal.
  unsigned vgpr_count = 0;
  unsigned agpr_count = 0;
  std::vector<Row> rows;  ///< The VGPRs, then the AGPRs.

  /// Where the wave's private memory lies in global memory. Private accesses outside it fault.
  AddressRange private_memory;
  std::vector<Call> calls;        ///< Outermost first.
  uint64_t unrecorded_calls = 0;  ///< Those within the last of `calls`, past `kMaxCalls`.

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

  LaneMask exec() const { return pair(kExec); }
  void set_exec(LaneMask lanes) { set_pair(kExec, lanes); }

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
