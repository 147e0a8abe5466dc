#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "vgpu/device/machine.h"
#include "vgpu/device/observer.h"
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
  explicit TurnRunner(Machine& machine) : machine_(machine) {}

  /// Ends early when a wave has an event or `holds` is not zero.
  TurnOutcome run(const Turn& turn, const std::atomic<unsigned>& holds);
  /// Moves only the waves that have a course.
  void run_steps(Workgroup& workgroup, uint64_t quantum);
  /// Executes the instruction at which a watch stopped a wave. It stays stopped, with an event only
  /// if it raised an exception.
  void complete_access(Workgroup& workgroup, unsigned index);

 private:
  /// Comes before any of the workgroup's waves moves.
  void enter(Workgroup& workgroup);
  void adopt_recorder();
  void adopt_observers();
  /// Lets the waves at the barrier go if no other can still come to it.
  bool open_barrier(Workgroup& workgroup);
  TurnOutcome run_chosen(const Turn& turn);
  TurnOutcome run_workgroup(const Turn& turn, const std::atomic<unsigned>& holds);
  /// Does nothing unless all the waves that have not ended are free to run.
  JointResult run_together(const Turn& turn);
  void collect_hits(Workgroup& workgroup, const Watching& watching) const;
  /// Gives the instructions executed, and whether the wave went to sleep. One that passes a
  /// breakpoint may go beyond a quantum that is not strict.
  TurnOutcome run_wave(Workgroup& workgroup, unsigned index, uint64_t quantum,
                       bool is_strict = false);
  RunResult advance(Workgroup& workgroup, unsigned index, uint64_t budget, FirstBreakpoint first,
                    const Watching& watching);
  /// Gives the wave the phase and the event that follow from a run.
  void account_for(const RunResult& result, Workgroup& workgroup, unsigned index);

  Machine& machine_;
  std::shared_ptr<DeviceObserver> device_observer_;  ///< That made `observer_`.
  std::unique_ptr<TurnObserver> observer_;
  std::shared_ptr<Lookout> device_lookout_;  ///< That made `lookout_`.
  std::unique_ptr<TurnObserver> lookout_;
  std::weak_ptr<Recorder> interpreters_recorder_;  ///< Weak, so that a history can be let go.
  Recorder* recorder_ = nullptr;
  std::optional<Interpreter> interpreter_;
  std::vector<WaveState*> states_;
  std::vector<unsigned> candidates_;
};

}  // namespace wavestep::vgpu
