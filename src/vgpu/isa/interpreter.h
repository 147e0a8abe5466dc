#pragma once

#include <cstdint>
#include <memory>

#include "support/bytes.h"
#include "vgpu/isa/code_cache.h"
#include "vgpu/isa/surroundings.h"
#include "vgpu/isa/watches.h"
#include "vgpu/isa/wave_state.h"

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

struct RunResult {
  StopReason reason = StopReason::BudgetSpent;
  uint64_t executed = 0;  ///< Instructions completed, s_endpgm included.
  uint8_t trap_id = 0;    ///< For `Trap`.
  Fault fault;            ///< For `MemoryFault`, `ApertureViolation` and `ArithmeticException`.
};

/// What to do about a breakpoint at the pc where a run starts.
enum class FirstBreakpoint : uint8_t { Stop, Ignore };

/// Runs waves of one address space, one at a time. Each worker thread has its own, since it caches
/// translations and code pages; it keeps nothing of a wave between runs.
class Interpreter {
 public:
  Interpreter(GlobalMemory& memory, CodeCache& code, Gate& gate);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  /// Runs at most `budget` instructions. `lds` is the workgroup's: reads past its end give zero and
  /// writes there are dropped, as on hardware. Its atomics are plain operations, so the waves of
  /// one workgroup must not run at the same time.
  RunResult run(WaveState& wave, ByteSpan lds, uint64_t budget,
                FirstBreakpoint first = FirstBreakpoint::Stop, const Watching& watching = {});

  /// The watches that the last run touched or stopped for, each id once.
  std::span<const WatchHit> watch_hits() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace wavestep::vgpu
