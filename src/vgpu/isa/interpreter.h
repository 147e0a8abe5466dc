#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "support/bytes.h"
#include "vgpu/isa/code_cache.h"
#include "vgpu/isa/stop_reason.h"
#include "vgpu/isa/surroundings.h"
#include "vgpu/isa/watches.h"
#include "vgpu/isa/wave_state.h"

namespace wavestep::vgpu {

class InstructionObserver;

struct RunResult {
  StopReason reason = StopReason::BudgetSpent;
  uint64_t executed = 0;  ///< Instructions completed, s_endpgm included.
  uint8_t trap_id = 0;    ///< For `Trap`.
  Fault fault;            ///< For `MemoryFault`, `ApertureViolation` and `ArithmeticException`.
  LaneMask spared = 0;    ///< The lanes that an observer left out of the last instruction.
};

/// How far the waves of a workgroup have come together.
struct JointResult {
  uint64_t executed = 0;  ///< By all of them.
  /// Those before this one wait at a barrier, and those after it can run.
  unsigned wave = 0;
  std::optional<RunResult> stop;  ///< Its last run. Nothing if it can run too, or all have ended.
};

/// Hears of each wave's run among those that go together.
class JointListener {
 public:
  virtual void wave_runs(unsigned wave) = 0;
  virtual void wave_ran(unsigned wave, const RunResult& result) = 0;

 protected:
  ~JointListener() = default;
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

  /// Runs at most `budget` instructions: exactly so many if that is 128 or fewer, and otherwise,
  /// many times faster, until fewer than 128 are left. An instruction from which an observer
  /// spares lanes is the last.
  ///
  /// `lds` is the workgroup's: reads past its end give zero and
  /// writes there are dropped, as on hardware. Its atomics are plain operations, so the waves of
  /// one workgroup must not run at the same time.
  RunResult run(WaveState& wave, ByteSpan lds, uint64_t budget,
                FirstBreakpoint first = FirstBreakpoint::Stop, const Watching& watching = {});

  /// Runs a workgroup's waves in turn, each for at most `quantum`, which is more than 128, as long
  /// as they only meet at barriers or end. A wave that has ended is null. No round begins past the
  /// `budget`. `watching` is for the first wave, and the others' ids follow.
  JointResult run_together(std::span<WaveState*> waves, ByteSpan lds, uint64_t quantum,
                           uint64_t budget, const Watching& watching,
                           JointListener* listener = nullptr);

  /// Has all later runs shown to these, in this order. While there are any, waves cannot be run
  /// together.
  void observe(std::span<InstructionObserver* const> observers);

  /// The watches that the last run touched or stopped for, each id once.
  std::span<const WatchHit> watch_hits() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace wavestep::vgpu
