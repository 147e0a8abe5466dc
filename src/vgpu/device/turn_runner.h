#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "vgpu/device/machine.h"
#include "vgpu/device/scheduler.h"
#include "vgpu/device/workgroup.h"
#include "vgpu/isa/interpreter.h"

namespace wavestep::vgpu {

struct TurnOutcome {
  uint64_t executed = 0;
  bool is_waiting = false;  ///< Every wave that could run went to sleep.
};

/// Runs workgroups' turns: their waves one after another, with barriers, breakpoints and courses.
/// Each thread has its own.
class TurnRunner {
 public:
  explicit TurnRunner(Machine& machine)
      : interpreter_(machine.memory, machine.code, machine.gate) {}

  /// Ends early when a wave has an event or `holds` is not zero.
  TurnOutcome run(const Turn& turn, const std::atomic<unsigned>& holds);
  /// Moves only the waves that have a course.
  void run_steps(Workgroup& workgroup, uint64_t quantum);
  /// Executes the instruction at which a watch stopped a wave. It stays stopped, with an event only
  /// if it raised an exception.
  void complete_access(Workgroup& workgroup, unsigned index);

 private:
  TurnOutcome run_workgroup(const Turn& turn, const std::atomic<unsigned>& holds);
  /// Does nothing unless all the waves that have not ended are free to run.
  JointResult run_together(const Turn& turn);
  void collect_hits(Workgroup& workgroup, const Watching& watching) const;
  /// Gives the instructions executed, and whether the wave went to sleep.
  TurnOutcome run_wave(Workgroup& workgroup, unsigned index, uint64_t quantum);
  /// Gives the wave the phase and the event that follow from a run.
  void account_for(const RunResult& result, Workgroup& workgroup, unsigned index);

  Interpreter interpreter_;
  std::vector<WaveState*> states_;
};

}  // namespace wavestep::vgpu
