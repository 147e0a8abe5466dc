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
    case StopReason::ArithmeticException: return WaveEventKind::ArithmeticException;
    case StopReason::Trap:
      return result.trap_id == kAbortTrap ? WaveEventKind::Abort : WaveEventKind::OtherTrap;
    default: return WaveEventKind::IllegalInstruction;
  }
}

WaveEvent& stop(Workgroup& workgroup, unsigned index, WaveEventKind kind) {
  ResidentWave& wave = workgroup.waves[index];
  wave.phase = Phase::Stopped;
  // Only a debug trap leaves it at an instruction that it has not been checked at.
  wave.is_leaving = kind != WaveEventKind::DebugTrap && kind != WaveEventKind::Exited;
  if (kind == WaveEventKind::Arrived || kind == WaveEventKind::Exited) wave.course.reset();
  return wave.event.emplace(
      WaveEvent{workgroup.wave_id(index), kind, wave.state.pc, workgroup.dispatch->launch.entry()});
}

Watching watching_for(const Workgroup& workgroup, unsigned index) {
  const RunningDispatch& dispatch = *workgroup.dispatch;
  if (!dispatch.supervision->watches) return {};
  return {.set = &*dispatch.supervision->watches,
          .workgroup = workgroup.id(),
          .wave = workgroup.wave_id(index),
          .stops = !dispatch.belongs_to_runtime};
}

}  // namespace

TurnOutcome TurnRunner::run(const Turn& turn, const std::atomic<unsigned>& holds) {
  Workgroup& workgroup = *turn.workgroup;
  for (uint64_t executed = 0;; workgroup.become(workgroup.index + 1)) {
    TurnOutcome outcome = run_workgroup(turn, holds);
    outcome.executed = executed += outcome.executed;
    if (workgroup.is_listed || workgroup.index + 1 == workgroup.batch_end ||
        !workgroup.has_ended() || executed >= turn.budget ||
        holds.load(std::memory_order_relaxed) != 0) {
      return outcome;
    }
  }
}

JointResult TurnRunner::run_together(const Turn& turn) {
  Workgroup& workgroup = *turn.workgroup;
  const std::span<ResidentWave> waves = workgroup.waves;
  const RunningDispatch& dispatch = *workgroup.dispatch;
  if (dispatch.supervision->confinement) return {};
  states_.resize(waves.size());
  for (size_t i = 0; i < waves.size(); ++i) {
    ResidentWave& wave = waves[i];
    const bool is_plain = wave.phase == Phase::Ready &&
                          wave.standing == ResidentWave::Standing::Live && !wave.course &&
                          !wave.is_leaving;
    if (!is_plain && wave.phase != Phase::Ended) return {};
    states_[i] = is_plain ? &wave.state : nullptr;
  }
  const Watching watching = watching_for(workgroup, 0);
  const JointResult result = interpreter_.run_together(states_, workgroup.lds, turn.quantum,
                                                       turn.quantum * waves.size(), watching);
  collect_hits(workgroup, watching);
  for (size_t i = 0; i < waves.size(); ++i) {
    if (states_[i] == nullptr) {
      waves[i].phase = Phase::Ended;
    } else if (i < result.wave) {
      waves[i].phase = Phase::AtBarrier;
    }
  }
  if (result.stop) account_for(*result.stop, workgroup, result.wave);
  return result;
}

TurnOutcome TurnRunner::run_workgroup(const Turn& turn, const std::atomic<unsigned>& holds) {
  Workgroup& workgroup = *turn.workgroup;
  workgroup.prepare();
  TurnOutcome outcome;
  for (bool goes_on = true; goes_on && outcome.executed < turn.budget;) {
    // What is left of a round that the waves have begun together is done one by one.
    const JointResult joint = run_together(turn);
    outcome.executed += joint.executed;
    if (joint.executed != 0 && !joint.stop) {
      outcome.is_waiting = false;
      goes_on = !workgroup.has_ended() && holds.load(std::memory_order_relaxed) == 0;
      continue;
    }
    bool has_event = false, is_busy = false, has_sleeper = false;
    for (unsigned i = joint.wave; i < workgroup.waves.size(); ++i) {
      const ResidentWave& wave = workgroup.waves[i];
      const bool has_run = joint.stop && i == joint.wave;
      if (!has_run && !workgroup.can_run(i)) continue;
      // One that has passed a breakpoint has the rest of its quantum.
      const bool is_done = has_run && joint.stop->reason != StopReason::Breakpoint;
      const TurnOutcome share =
          is_done ? TurnOutcome{.is_waiting = joint.stop->reason == StopReason::Yield}
                  : run_wave(workgroup, i, turn.quantum);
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
      if (workgroup.can_run(i) && workgroup.waves[i].course) run_wave(workgroup, i, quantum);
    }
    quantum = 0;  // Past a barrier, only see who has arrived.
  } while (open_barrier(workgroup));
}

void TurnRunner::complete_access(Workgroup& workgroup, unsigned index) {
  ResidentWave& wave = workgroup.waves[index];
  wave.event.reset();
  account_for(interpreter_.run(wave.state, workgroup.lds, 1, FirstBreakpoint::Ignore), workgroup,
              index);
}

TurnOutcome TurnRunner::run_wave(Workgroup& workgroup, unsigned index, uint64_t quantum) {
  ResidentWave& wave = workgroup.waves[index];
  const Watching watching = watching_for(workgroup, index);
  TurnOutcome outcome;
  while (wave.phase == Phase::Ready) {
    if (wave.course && !wave.is_leaving && wave.course->ends_at(wave.state)) {
      stop(workgroup, index, WaveEventKind::Arrived);
      break;
    }
    if (outcome.executed >= quantum || outcome.is_waiting) break;

    // A course is checked after each instruction, which costs the other waves nothing.
    const RunResult result = interpreter_.run(
        wave.state, workgroup.lds, wave.course ? 1 : quantum,
        wave.is_leaving ? FirstBreakpoint::Ignore : FirstBreakpoint::Stop, watching);
    outcome.executed += result.executed;
    outcome.is_waiting = result.reason == StopReason::Yield;
    collect_hits(workgroup, watching);
    account_for(result, workgroup, index);
    // A long run leaves a little of its budget.
    if (!wave.course && result.reason == StopReason::BudgetSpent) break;
  }
  return outcome;
}

void TurnRunner::collect_hits(Workgroup& workgroup, const Watching& watching) const {
  if (watching.stops) return;
  for (const WatchHit& hit : interpreter_.watch_hits()) workgroup.hits.add(hit);
}

void TurnRunner::account_for(const RunResult& result, Workgroup& workgroup, unsigned index) {
  ResidentWave& wave = workgroup.waves[index];
  wave.is_leaving = false;
  switch (result.reason) {
    case StopReason::BudgetSpent: return;
    case StopReason::Yield: wave.is_leaving = result.executed == 0; return;  // It tries again.
    case StopReason::Barrier: wave.phase = Phase::AtBarrier; return;
    case StopReason::Ended:
      if (wave.course) stop(workgroup, index, WaveEventKind::Exited);
      wave.phase = Phase::Ended;
      return;
    case StopReason::Breakpoint: {
      const auto& passes = workgroup.dispatch->supervision->passes_breakpoint;
      wave.is_leaving = passes && passes(workgroup, index);
      if (!wave.is_leaving) stop(workgroup, index, WaveEventKind::Breakpoint);
      return;
    }
    case StopReason::Watchpoint: {
      const std::span<const WatchHit> hits = interpreter_.watch_hits();
      stop(workgroup, index, WaveEventKind::Watch).hits.assign(hits.begin(), hits.end());
      return;
    }
    default:
      if (result.reason == StopReason::Trap && result.trap_id == kDebugTrap) {
        wave.state.pc += kTrapSize;
        stop(workgroup, index, WaveEventKind::DebugTrap);
      } else {
        stop(workgroup, index, exception_in(result)).fault = result.fault;
      }
  }
}

}  // namespace wavestep::vgpu
