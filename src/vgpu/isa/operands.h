#pragma once

#include <array>
#include <functional>

#include "vgpu/isa/observer.h"

// Which registers an instruction works on, for observers that follow values.

namespace wavestep::vgpu {

/// Registers that follow one another, counted as in `RegisterSet`.
struct Slots {
  unsigned first = 0;
  unsigned count = 0;
};

/// Those from which a memory instruction makes its addresses: vector, base and scalar offset.
std::array<Slots, 3> address_registers(const Instruction& in);

/// At least all that the instruction reads or writes in the wave's present MODE.
RegisterSet registers_of(const Instruction& in, const WaveState& wave);

/// Gives the instruction as plain ones that name their registers outright and have the same effect:
/// the halves of a dual issue, a move for a relative move, and otherwise itself.
void each_part(const Instruction& in, const WaveState& wave,
               const std::function<void(const Instruction&)>& visit);

/// In bytes of one lane's private memory.
uint64_t stack_pointer_of(const WaveState& wave);

/// In `source_lanes`, for a lane that gets zero and for one that is not written.
constexpr uint32_t kNoSourceLane = kLanes, kLaneKept = kLanes + 1;

/// For each lane, the one whose value it gets: of the source `moved` in a permutation, and
/// otherwise of the first source in DPP.
Row source_lanes(Execution& x, const Instruction& in, unsigned moved);

}  // namespace wavestep::vgpu
