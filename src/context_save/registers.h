#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "context_save/area.h"
#include "support/bytes.h"
#include "support/dwarf_registers.h"

// The scalar part of a wave's record, and what the hardware and ROCr's trap handler note in it.

namespace wavestep::context_save {

constexpr uint32_t kStatusScc = 1, kStatusInBarrier = 1 << 12, kStatusHalt = 1 << 13;

/// Traps after each instruction.
constexpr uint32_t kModeSingleStep = 1 << 11;
/// From here on MODE enables the traps that TRAPSTS has from bit 0.
constexpr unsigned kModeFirstTrap = 12;

constexpr uint32_t kTrapArithmetic = 0x7f, kTrapFirstWatch = 1 << 7, kTrapMemory = 1 << 8,
                   kTrapIllegalInstruction = 1 << 11, kTrapPageFault = 1 << 28;

constexpr unsigned kAddressWatches = 4;
constexpr uint32_t trap_of_watch(unsigned watch) {
  return watch == 0 ? kTrapFirstWatch : uint32_t{1} << (11 + watch);
}
constexpr uint32_t kTrapWatches =
    trap_of_watch(0) | trap_of_watch(1) | trap_of_watch(2) | trap_of_watch(3);
/// Zero where TRAPSTS does not tell of a finished step.
uint32_t trap_of_step(Family family);

/// Operands of s_trap.
constexpr uint8_t kBreakpointTrap = 1, kAbortTrap = 2, kDebugTrap = 3;
constexpr uint64_t kTrapSize = 4;
uint32_t trap_instruction(Family family, uint8_t trap_id);

/// Where a wave comes from.
struct Origin {
  uint32_t packet_slot = 0;  ///< The place of its dispatch packet in the queue's ring.
  std::array<uint32_t, 3> workgroup{};
  unsigned wave_in_workgroup = 0;

  bool operator==(const Origin&) const = default;
};

/// The trap temporaries, ttmp0 to ttmp15.
struct Temporaries {
  std::array<uint32_t, 16> words{};

  /// As the hardware starts a wave.
  static Temporaries at_launch(Family family, const Origin& origin);
  /// Nothing if a debugger has marked it as unknown. It also takes `RuntimeInfo::ttmp_setup`, or a
  /// device whose dispatch information is always valid, for this to mean anything.
  std::optional<Origin> origin(Family family) const;

  /// Zero until a debugger names the wave.
  uint64_t wave_id() const;
  void set_wave_id(uint64_t id);

  /// What the trap handler notes before it halts the wave. After s_trap, `pc` is past it.
  void note_stop(Family family, uint64_t pc, uint8_t trap_id);
  bool is_stopped(Family family) const;
  uint8_t trap_id() const;
  /// Some hardware cannot stay halted at every instruction. There a stopped wave is parked
  /// elsewhere, and this is its real pc.
  std::optional<uint64_t> parked_pc(Family family) const;

  bool operator==(const Temporaries&) const = default;
};

enum class StopCause : uint8_t {
  None,  ///< It was running.
  MemoryViolation,
  ApertureViolation,
  IllegalInstruction,
  Arithmetic,
  Abort,
  Breakpoint,
  DebugTrap,
  OtherTrap,
  Watch,
  Debugger,  ///< A step has ended, or it was told to stop.
};

/// The gravest reason for a stop that these registers show.
StopCause stop_cause(Family family, const Temporaries& temporaries, uint32_t trap_status,
                     uint32_t mode);

struct Registers {
  uint64_t pc = 0;  ///< But see `Temporaries::parked_pc`.
  uint64_t exec = 0;
  uint64_t vcc = 0;
  uint64_t flat_scratch = 0;
  uint32_t m0 = 0;
  uint32_t status = 0;
  uint32_t trap_status = 0;
  uint32_t mode = 0;
  std::array<uint32_t, amdgpu::kMaxSgprs> sgprs{};  ///< The first `usable_sgprs` of them.
  Temporaries temporaries;

  bool operator==(const Registers&) const = default;
};

unsigned usable_sgprs(Family family, const Shape& shape);

// The bytes are those of `Record::scalars`.
void encode_registers(Family family, const Shape& shape, const Registers& registers, ByteSpan out);
Registers decode_registers(Family family, const Shape& shape, ByteView bytes);

}  // namespace wavestep::context_save
