#pragma once

#include <cstdint>

#include "support/lane_mask.h"

namespace wavestep::vgpu {

enum class StopReason : uint8_t {
  // The pc is at the next instruction to run.
  BudgetSpent,
  Barrier,  ///< Run it again when the rest of its workgroup has arrived.
  Yield,    ///< It waits for someone else: after s_sleep, or at an instruction to be tried again.

  // The pc is at the instruction, which has had no effect.
  Ended,
  Breakpoint,
  Watchpoint,  ///< It would touch what `Interpreter::watch_hits` gives. A fault comes first.
  Finding,     ///< An observer has stopped it.
  Trap,        ///< s_trap, which is four bytes long.
  MemoryFault,
  ApertureViolation,         ///< A flat address that is in no aperture and not canonical.
  IllegalInstruction,        ///< No instruction, or one that names a register the wave lacks.
  UnimplementedInstruction,  ///< A valid one that Wavestep lacks.
  ArithmeticException,       ///< One that MODE enables.
};

struct Fault {
  uint64_t address = 0;  ///< The first bad byte of the lowest lane in `lanes`, as a global address.
  LaneMask lanes = 0;    ///< Those whose access is bad. All of EXEC for a scalar access or a fetch.
  bool write = false;
  bool read_only = false;        ///< The address is mapped, but not for writing.
  bool private_overrun = false;  ///< A private access left `WaveState::private_memory`.
  uint8_t causes = 0;  ///< Of an arithmetic exception: the enabled ones, numbered as in TRAPSTS.
};

}  // namespace wavestep::vgpu
