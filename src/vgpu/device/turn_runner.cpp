#include "vgpu/device/turn_runner.h"

#include <algorithm>

namespace wavestep::vgpu {
namespace {

using Phase = ResidentWave::Phase;

constexpr uint8_t kAbortTrap = 2, kDebugTrap = 3;
constexpr uint64_t kTrapSize = 4;

/// Lets the waves at the barrier go if no other can still come to it.
bool open_barrier(Workgroup& workgroup) {
  const auto may_come = [](const ResidentWave& wave) {
    return wave.phase == Phase::Ready || wave.phase == Phase::Stopped;
  };
  if (std::ranges::any_of(workgroup.waves, may_come)) return false;
  bool opened = false;
  for (ResidentWave& wave : workgroup.waves) {
    if (wave.phase != Phase::AtBarrier) continue;
    wave.phase = Phase::Ready;
    opened = true;
  }
  return opened;
}

WaveEventKind exception_in(const RunResult& result) {
  switch (result.reason) {
    case StopReason::MemoryFault: return WaveEventKind::MemoryFault;
    case StopReason::ApertureViolation: return WaveEventKind::ApertureViolation;
    case StopReason::UnimplementedInstruction: return WaveEventKind::UnimplementedInstruction;
    case StopReason::Trap:
      return result.trap_id == kAbortTrap ? WaveEventKind::Abort : WaveEventKind::OtherTrap;
    default: return WaveEventKind::IllegalInstruction;
  }
}

}  // namespace

TurnOutcome TurnRunner::run(const Turn& turn, const std::atomic<unsigned>& holds) {
  Workgroup& workgroup = *turn.workgroup;
  workgroup.prepare();
  TurnOutcome outcome;
  for (bool goes_on = true; goes_on && outcome.executed < turn.budget;) {
    bool has_event = false, is_busy = false, has_sleeper = false;
    for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
      const ResidentWave& wave = workgroup.waves[i];
      if (wave.phase != Phase::Ready) continue;
      const TurnOutcome share = run_wave(workgroup, i, turn.quantum);
      outcome.executed += share.executed;
      has_event |= wave.event.has_value();
      has_sleeper |= share.is_waiting;
      is_busy |= wave.phase == Phase::Ready && !share.is_waiting;
    }
    is_busy |= open_barrier(workgroup);
    outcome.is_waiting = has_sleeper && !is_busy;
    // Only between rounds, or frequent holds would starve the later waves.
    goes_on = is_busy && !has_event && holds.load(std::memory_order_relaxed) == 0;
  }
  return outcome;
}

void TurnRunner::run_steps(Workgroup& workgroup, uint64_t quantum) {
  do {
    for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
      const ResidentWave& wave = workgroup.waves[i];
      if (wave.phase == Phase::Ready && wave.course) run_wave(workgroup, i, quantum);
    }
    quantum = 0;  // Past a barrier, only see who has arrived.
  } while (open_barrier(workgroup));
}

TurnOutcome TurnRunner::run_wave(Workgroup& workgroup, unsigned index, uint64_t quantum) {
  ResidentWave& wave = workgroup.waves[index];
  const auto stop = [&](WaveEventKind kind, const Fault& fault = {}) {
    wave.event = {workgroup.wave_id(index), kind, wave.state.pc, workgroup.dispatch->launch.entry(),
                  fault};
    wave.phase = Phase::Stopped;
    wave.course.reset();
  };

  TurnOutcome outcome;
  while (wave.phase == Phase::Ready) {
    if (wave.course && !wave.is_leaving && wave.course->ends_at(wave.state)) {
      stop(WaveEventKind::Arrived);
      break;
    }
    if (outcome.executed >= quantum || outcome.is_waiting) break;

    // A course is checked after each instruction, which costs the other waves nothing.
    const RunResult result =
        interpreter_.run(wave.state, workgroup.lds, wave.course ? 1 : quantum - outcome.executed,
                         wave.is_leaving ? FirstBreakpoint::Ignore : FirstBreakpoint::Stop);
    wave.is_leaving = false;
    outcome.executed += result.executed;
    switch (result.reason) {
      case StopReason::BudgetSpent: break;
      case StopReason::Yield: outcome.is_waiting = true; break;
      case StopReason::Barrier: wave.phase = Phase::AtBarrier; break;
      case StopReason::Ended:
        if (wave.course) stop(WaveEventKind::Exited);
        wave.phase = Phase::Ended;
        break;
      case StopReason::Breakpoint: stop(WaveEventKind::Breakpoint); break;
      default:
        if (result.reason == StopReason::Trap && result.trap_id == kDebugTrap) {
          wave.state.pc += kTrapSize;
          stop(WaveEventKind::DebugTrap);
        } else {
          stop(exception_in(result), result.fault);
        }
    }
  }
  return outcome;
}

}  // namespace wavestep::vgpu
