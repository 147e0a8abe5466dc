#include "vgpu/device/turn_runner.h"

#include <algorithm>
#include <utility>

#include "vgpu/device/recorder.h"

namespace wavestep::vgpu {
namespace {

using Phase = ResidentWave::Phase;

constexpr uint8_t kAbortTrap = 2, kDebugTrap = 3;
constexpr uint64_t kTrapSize = 4;

bool may_come_to_barrier(const ResidentWave& wave) {
  return wave.phase == Phase::Ready || wave.phase == Phase::Stopped;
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

Watching watching_for(const Workgroup& workgroup, unsigned index) {
  const RunningDispatch& dispatch = *workgroup.dispatch;
  if (!dispatch.supervision->watches) return {};
  return {.set = &*dispatch.supervision->watches,
          .workgroup = workgroup.id(),
          .wave = workgroup.wave_id(index),
          .stops = !dispatch.belongs_to_runtime};
}

class RecordedWorkgroup final : public JointListener {
 public:
  RecordedWorkgroup(Recorder* recorder, Workgroup& workgroup)
      : recorder_(recorder), workgroup_(workgroup) {}

  void wave_runs(unsigned wave) override { recorder_->wave_runs(workgroup_, wave); }
  void wave_ran(unsigned wave, const RunResult& result) override {
    recorder_->wave_ran(workgroup_, wave, result);
    // The recorder has to know before the next wave runs.
    if (result.reason == StopReason::Ended) workgroup_.waves[wave].phase = Phase::Ended;
  }

 private:
  Recorder* recorder_;
  Workgroup& workgroup_;
};

}  // namespace

TurnOutcome TurnRunner::run(const Turn& turn, const std::atomic<unsigned>& holds) {
  Workgroup& workgroup = *turn.workgroup;
  if (turn.lot) return run_chosen(turn);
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

void TurnRunner::enter(Workgroup& workgroup) {
  if (!interpreter_ || recorder_ != machine_.recorder.get() ||
      (recorder_ != nullptr && interpreters_recorder_.expired())) [[unlikely]]
    adopt_recorder();
  if (device_observer_ != machine_.observer || device_lookout_ != machine_.lookout) [[unlikely]]
    adopt_observers();
  if (recorder_ != nullptr) recorder_->enter(workgroup);
  workgroup.prepare();
  if (observer_ && !std::exchange(workgroup.is_observed, true)) {
    observer_->workgroup_began(workgroup);
  }
}

void TurnRunner::adopt_recorder() {
  interpreters_recorder_ = machine_.recorder;
  recorder_ = machine_.recorder.get();
  if (recorder_ != nullptr) {
    interpreter_.emplace(recorder_->memory(), recorder_->code(), recorder_->gate());
  } else {
    interpreter_.emplace(machine_.memory, machine_.code, machine_.gate);
  }
  adopt_observers();
}

void TurnRunner::adopt_observers() {
  observer_ = machine_.observer ? machine_.observer->make_turn_observer() : nullptr;
  device_observer_ = machine_.observer;
  lookout_ = machine_.lookout ? machine_.lookout->make_turn_observer() : nullptr;
  device_lookout_ = machine_.lookout;
  std::vector<InstructionObserver*> watchers;
  if (observer_) observer_->add_instruction_observers(watchers);
  if (lookout_) lookout_->add_instruction_observers(watchers);
  interpreter_->observe(watchers);
}

bool TurnRunner::open_barrier(Workgroup& workgroup) {
  if (std::ranges::any_of(workgroup.waves, may_come_to_barrier) || workgroup.has_ended()) {
    return false;
  }
  if (observer_) {
    observer_->barrier_opens(workgroup);
    if (std::ranges::any_of(workgroup.waves, may_come_to_barrier)) return false;
  }
  for (ResidentWave& wave : workgroup.waves) {
    if (wave.phase == Phase::AtBarrier) wave.phase = Phase::Ready;
  }
  return true;
}

TurnOutcome TurnRunner::run_chosen(const Turn& turn) {
  Workgroup& workgroup = *turn.workgroup;
  enter(workgroup);
  candidates_.clear();
  for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
    if (workgroup.can_run(i)) candidates_.push_back(i);
  }
  if (candidates_.empty()) return {};
  const unsigned index = candidates_[*turn.lot % candidates_.size()];
  // Where a long run ends depends on the traces, which breakpoints and checks change.
  TurnOutcome outcome;
  while (outcome.executed < turn.quantum && !outcome.is_waiting && workgroup.can_run(index)) {
    const TurnOutcome share = run_wave(workgroup, index, turn.quantum - outcome.executed, true);
    outcome = {outcome.executed + share.executed, share.is_waiting};
  }
  open_barrier(workgroup);
  return outcome;
}

JointResult TurnRunner::run_together(const Turn& turn) {
  Workgroup& workgroup = *turn.workgroup;
  const std::span<ResidentWave> waves = workgroup.waves;
  const RunningDispatch& dispatch = *workgroup.dispatch;
  if (dispatch.supervision->confinement || observer_ || lookout_) return {};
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
  RecordedWorkgroup recorded(recorder_, workgroup);
  const JointResult result =
      interpreter_->run_together(states_, workgroup.lds, turn.quantum, turn.quantum * waves.size(),
                                 watching, recorder_ != nullptr ? &recorded : nullptr);
  workgroup.has_run = true;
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
  enter(workgroup);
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
  enter(workgroup);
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
  enter(workgroup);
  advance(workgroup, index, 1, FirstBreakpoint::Ignore, {});
}

RunResult TurnRunner::advance(Workgroup& workgroup, unsigned index, uint64_t budget,
                              FirstBreakpoint first, const Watching& watching) {
  if (observer_) observer_->wave_runs(workgroup, index);
  if (lookout_) lookout_->wave_runs(workgroup, index);
  if (recorder_ != nullptr) recorder_->wave_runs(workgroup, index);
  const RunResult result =
      interpreter_->run(workgroup.waves[index].state, workgroup.lds, budget, first, watching);
  if (recorder_ != nullptr) recorder_->wave_ran(workgroup, index, result);
  workgroup.has_run = true;
  collect_hits(workgroup, watching);
  account_for(result, workgroup, index);
  if (observer_) {
    observer_->wave_paused(workgroup, index, result);
    if (result.reason == StopReason::Ended && workgroup.has_ended()) {
      observer_->workgroup_ended(workgroup);
    }
  }
  return result;
}

TurnOutcome TurnRunner::run_wave(Workgroup& workgroup, unsigned index, uint64_t quantum,
                                 bool is_strict) {
  ResidentWave& wave = workgroup.waves[index];
  const Watching watching = watching_for(workgroup, index);
  TurnOutcome outcome;
  while (wave.phase == Phase::Ready) {
    if (wave.course && !wave.is_leaving && wave.course->ends_at(wave.state.pc, wave.state.exec())) {
      workgroup.stop(index, WaveEventKind::Arrived);
      break;
    }
    if (outcome.executed >= quantum || outcome.is_waiting) break;

    // A course is checked after each instruction, which costs the other waves nothing.
    const RunResult result =
        advance(workgroup, index,
                wave.course ? 1
                : is_strict ? quantum - outcome.executed
                            : quantum,
                wave.is_leaving ? FirstBreakpoint::Ignore : FirstBreakpoint::Stop, watching);
    outcome.executed += result.executed;
    outcome.is_waiting = result.reason == StopReason::Yield;
    // A long run leaves a little of its budget.
    if (!wave.course && result.reason == StopReason::BudgetSpent) break;
  }
  return outcome;
}

void TurnRunner::collect_hits(Workgroup& workgroup, const Watching& watching) const {
  if (watching.stops) return;
  for (const WatchHit& hit : interpreter_->watch_hits()) workgroup.hits.add(hit);
}

void TurnRunner::account_for(const RunResult& result, Workgroup& workgroup, unsigned index) {
  ResidentWave& wave = workgroup.waves[index];
  wave.is_leaving = false;
  switch (result.reason) {
    case StopReason::BudgetSpent: return;
    case StopReason::Yield: wave.is_leaving = result.executed == 0; return;  // It tries again.
    case StopReason::Barrier: wave.phase = Phase::AtBarrier; return;
    case StopReason::Ended:
      if (wave.course) workgroup.stop(index, WaveEventKind::Exited);
      wave.phase = Phase::Ended;
      return;
    case StopReason::Breakpoint: {
      const auto& passes = workgroup.dispatch->supervision->passes_breakpoint;
      wave.is_leaving = passes && passes(workgroup, index);
      if (!wave.is_leaving) workgroup.stop(index, WaveEventKind::Breakpoint);
      return;
    }
    case StopReason::Watchpoint: {
      const std::span<const WatchHit> hits = interpreter_->watch_hits();
      workgroup.stop(index, WaveEventKind::Watch).hits.assign(hits.begin(), hits.end());
      return;
    }
    case StopReason::Finding: workgroup.stop(index, WaveEventKind::Finding); return;
    default:
      if (result.reason == StopReason::Trap && result.trap_id == kDebugTrap) {
        wave.state.pc += kTrapSize;
        workgroup.stop(index, WaveEventKind::DebugTrap);
      } else {
        workgroup.stop(index, exception_in(result)).fault = result.fault;
      }
  }
}

}  // namespace wavestep::vgpu
