#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "context_save/registers.h"
#include "vgpu/device/workgroup.h"

// One wave of the device as a record in a context-save area.

namespace wavestep::vgpu {

/// What a real wave has and the device's do not, and what it takes to undo a debugger's work.
struct TrapState {
  struct Detour {
    uint64_t from = 0;
    uint64_t to = 0;
  };

  context_save::Temporaries temporaries;
  /// A trap has left the pc past an instruction that had no effect.
  std::optional<Detour> skip;
  /// The debugger runs a copy of an instruction in its own memory.
  std::optional<Detour> displacement;
};

/// The course of a wave whose MODE asks for a trap after each instruction.
std::shared_ptr<const Motion> single_step();

/// The bits that an event sets in TRAPSTS. Those for a watch depend on the watch registers.
uint32_t traps_of(const WaveEvent& event, context_save::Family family);
/// The operand of the s_trap that caused an event, or zero.
uint8_t trap_id_of(const WaveEvent& event, Machine& machine);

context_save::Registers scalars_of(const ResidentWave& wave,
                                   const context_save::Temporaries& temporaries);
/// Takes over all but the halt bit and the temporaries.
void set_scalars(WaveState& wave, const context_save::Registers& registers);

// The bytes are those of `Record::vectors`.
void save_vectors(const WaveState& wave, ByteSpan out);
/// Reads the registers that have a byte in `changed`, which counts from the start of the bytes.
void load_vectors(WaveState& wave, ByteView bytes, AddressRange changed);

}  // namespace wavestep::vgpu
