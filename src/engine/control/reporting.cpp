// The part of RunControl that decides which stop the user sees next.

#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>

#include "engine/control/run_control.h"
#include "engine/control/wave_signal.h"
#include "engine/inspect/accessor.h"
#include "support/format.h"
#include "support/scope_exit.h"

namespace wavestep::engine {

using Reason = Stop::Reason;

std::optional<Stop> RunControl::poll() {
  if (journey_) return go_on_with_journey();
  const Clock::time_point deadline = Clock::now() + kLongestPoll;
  has_broken_off_ = false;
  // The hold ends only once nothing is left to report, so that queued stops cost no resume.
  for (bool has_news = is_resumed_; has_news;) {
    if (end_) return end_;
    if (take_interrupt()) continue;
    if (std::optional<PendingStop> next = next_stop()) {
      if (std::optional<Stop> stop = report(std::move(*next))) return stop;
      continue;
    }
    if (try_step_alone()) continue;
    set_held(false);
    host_ran_at_ = Clock::now();
    // A step in a loop can make events without end.
    has_broken_off_ = host_ran_at_ > deadline;
    has_news = !has_broken_off_ && take_events();
  }
  return std::nullopt;
}

// A wave's short step is over before the host's threads could be started and stopped again. In a
// burst of steps, they get their turn only now and then.
bool RunControl::try_step_alone() {
  constexpr std::chrono::milliseconds kLongestWait{5};
  if (!std::exchange(may_step_alone_, false) || !is_held_ || stepped_wave() == nullptr ||
      Clock::now() - host_ran_at_ > kLongestWait) {
    return false;
  }
  process_.gpu().release();
  process_.gpu().hold();
  take_gpu_events();
  return true;
}

std::optional<Stop> RunControl::wait(const Thread& awaited) {
  awaited_ = is_non_stop() && awaited.is_wave();
  const ScopeExit done([this] { awaited_ = false; });
  for (;; sleep()) {
    if (std::optional<Stop> stop = poll()) return stop;
    if (awaited_ && waiting_.empty() && is_stuck_behind_parked(awaited)) return std::nullopt;
  }
}

bool RunControl::is_stuck_behind_parked(const Thread& wave) {
  if (!process_.is_alive(wave)) {
    return !steppers_.contains(wave) && !parked_.empty() && parked_.rbegin()->first.is_wave();
  }
  return process_.gpu().waits_at_barrier(wave.wave.id) &&
         std::ranges::any_of(
             parked_, [&](const auto& parked) { return parked.first.shares_workgroup_with(wave); });
}

bool RunControl::take_interrupt() {
  if (eventfd_t count = 0; eventfd_read(parts_.interrupt_fd, &count) != 0) return false;
  may_gather_ = false;
  set_held(true);
  take_events();
  if (end_) return true;
  if (is_non_stop()) {
    interrupt_every_thread();
  } else {
    interrupt_all_stop();
  }
  return true;
}

void RunControl::interrupt_all_stop() {
  Thread thread = some_host_thread(process_.host().pid());
  if (!process_.is_alive(thread)) return;  // It is ending anyway.
  const std::optional<Thread> mover = steppers_.empty() ? lock_ : steppers_.begin()->first;
  if (mover && process_.is_alive(*mover)) thread = *mover;
  interruption_ = thread;
}

void RunControl::interrupt_every_thread() {
  process_.gpu().hold_launches(true);
  for (const pid_t id : process_.host().threads()) interrupt(Thread::of_host(id));
  for (const target::Wave& wave : process_.gpu().waves()) {
    if (!process_.dispatch_of(wave).belongs_to_runtime) interrupt(Thread::of_wave(wave));
  }
}

void RunControl::interrupt(const Thread& thread) {
  may_gather_ = false;
  // One that has stopped of its own accord is dealt with first, and may be running again then.
  while (is_running(thread) && !waiting_.has(thread) && process_.is_alive(thread) && !end_) {
    if (thread.is_wave() ? !process_.gpu().stop({&thread.wave.id, 1}).empty()
                         : process_.host().stop(thread.host_id)) {
      return waiting_.push_back({{Reason::Interrupted, thread}});
    }
    if (!take_events()) return;  // A wave whose exception has gone to the runtime.
  }
}

bool RunControl::is_gathering() {
  if (!may_gather_ || is_held_ || lock_ || waiting_.empty() || stepped_wave() != nullptr) {
    return false;
  }
  // A condition singles a wave out, and the others would only run to their end.
  const PendingStop& first = waiting_.front();
  if (!first.thread.is_wave() || !first.is_plain_hit() || !first.hits.front().condition.empty()) {
    return false;
  }
  // Nor is there any point where this hit is going to be dropped.
  if (!parts_.breakpoints.still_wants(first.thread, first.hits)) return false;
  if (!gathering_) gathering_.emplace(first.thread.wave.dispatch);
  return !gathering_->is_over(process_.gpu(), waiting_.size());
}

std::optional<PendingStop> RunControl::next_in_turn() {
  if (const Thread* const wave = stepped_wave(); wave != nullptr || lock_) {
    std::optional<PendingStop> stop = waiting_.take_of(lock_ ? *lock_ : *wave);
    if (stop) return stop;
    if (!lock_) return waiting_.take_host_signal();
    return waiting_.take_first(
        [](const PendingStop& other) { return other.paused_queue.has_value(); });
  }
  return is_gathering() ? std::nullopt : waiting_.take_first();
}

std::optional<PendingStop> RunControl::next_stop() {
  if (interruption_) {
    return PendingStop{{Reason::Interrupted, *std::exchange(interruption_, {}), SIGINT}};
  }
  while (std::optional<PendingStop> stop = next_in_turn()) {
    if (judge(*stop)) return stop;
  }
  return lock_ ? end_of_locked_run() : clear_way_to_barrier();
}

/// Gives whether the user is to see the stop. If not, its thread goes on.
bool RunControl::judge(PendingStop& stop) {
  if (stop.reason == Reason::ThreadExited) return true;
  if (!stop.paused_queue && !process_.is_alive(stop.thread)) return false;
  if (!stop.touches.empty() && !make_access(stop)) return false;
  if (stop.cause) stop = {signal_stop(process_, stop.thread, *stop.cause)};
  if (stop.reason != Reason::Breakpoint) return true;

  stop.hits = parts_.breakpoints.confirm(stop.thread, std::move(stop.hits));
  if (!stop.hits.empty()) return true;
  if (stop.paused_queue) {
    process_.gpu().resume_queue(*stop.paused_queue);
  } else if (steppers_.contains(stop.thread)) {
    go_on_with_plan(stop.thread, stop.motion_is_complete);
  } else {
    move(stop.thread, Motion::run());
  }
  return false;
}

/// Lets a wave make the access that it stands before. Gives whether there is a stop to report then.
bool RunControl::make_access(PendingStop& stop) {
  const Thread& wave = stop.thread;
  BreakpointTable& breakpoints = parts_.breakpoints;
  // If the watches have changed, the wave stops again and says which it touches now.
  if (stop.watch_generation == breakpoints.watch_generation()) {
    const AccessPlace place(process_, wave, process_.pc(wave));
    breakpoints.before_access(stop.touches);
    if (const auto exception = process_.gpu().complete_access(wave.wave.id)) {
      on_wave_signal(wave, *exception);
      return false;
    }
    stop.hits = breakpoints.test_access(&wave, std::exchange(stop.touches, {}));
    for (const BreakpointHit& hit : stop.hits) hit.watch->accessor = place.describe(hit.lanes);
  }
  if (stop.hits.empty()) {
    carry_on(wave);
    return false;
  }
  finish_access(stop);
  return true;
}

// The thread will be resumed past a breakpoint on its next instruction, so that is hit now.
void RunControl::finish_access(PendingStop& stop) {
  std::ranges::move(parts_.breakpoints.test(stop.thread), std::back_inserter(stop.hits));
  stop.motion_is_complete = is_motion_complete(stop.thread);
}

// A barrier needs every wave of the workgroup, also those whose stops are waiting. Their hits are
// counted and passed, and the user is told. Anything else cannot be passed, so it ends the step.
std::optional<PendingStop> RunControl::clear_way_to_barrier() {
  if (waiting_.empty() || stepped_wave() == nullptr) return std::nullopt;
  const Thread wave = *stepped_wave();
  if (!process_.gpu().waits_at_barrier(wave.wave.id)) return std::nullopt;

  size_t passed = 0;
  const ScopeExit tell([&] {
    if (passed == 0) return;
    parts_.observer.notice(
        strfmt("[{} other {} of this workgroup passed a breakpoint to reach the barrier]", passed,
               passed == 1 ? "wave" : "waves"));
  });
  const auto is_needed = [&](const Stop& stop) { return stop.thread.shares_workgroup_with(wave); };
  while (std::optional<PendingStop> stop = waiting_.take_first(is_needed)) {
    if (stop->is_plain_hit()) {
      passed += parts_.breakpoints.pass(stop->thread, stop->hits) ? 1 : 0;
      move(stop->thread, Motion::run());
    } else if (judge(*stop)) {
      return stop;
    }
  }
  return std::nullopt;
}

/// With nothing else running, these two would otherwise be waited for without end.
std::optional<PendingStop> RunControl::end_of_locked_run() {
  if (is_held_ || !lock_->is_wave()) return std::nullopt;
  if (!process_.is_alive(*lock_)) return PendingStop{{Reason::ThreadExited, *lock_}};
  if (!process_.gpu().waits_at_barrier(lock_->wave.id)) return std::nullopt;
  return PendingStop{{.reason = Reason::StepEnded,
                      .thread = *lock_,
                      .detail = "The wave waits at a barrier for waves that may not run. Use \"set "
                                "scheduler-locking off\"."}};
}

void RunControl::park(const PendingStop& stop) {
  const Thread& thread = stop.thread;
  if (stop.paused_queue) {
    if (is_non_stop() && process_.host().stop(thread.host_id)) {
      parked_[thread] = {.was_interrupted = true};
    }
    process_.gpu().resume_queue(*stop.paused_queue);
  } else if (stop.reason == Reason::Signal) {
    parked_[thread] = {.signal = passes_signal(stop) ? stop.code : 0,
                       .exception = stop.is_exception ? stop.code : 0};
  } else if (stop.reason == Reason::Interrupted) {
    if (is_non_stop()) parked_[thread] = {.was_interrupted = true};
  } else if (stop.reason != Reason::ThreadExited) {
    const auto stepper = steppers_.find(thread);
    parked_[thread] = {.signal = stepper != steppers_.end() ? stepper->second.signal : 0};
  }
}

/// Nothing if the thread has died meanwhile.
std::optional<Stop> RunControl::report(PendingStop stop) {
  if (!is_non_stop()) set_held(true);
  park(stop);
  // A step that was cut short leaves its motion behind. When that ends, nobody is waiting for it.
  steppers_.erase(stop.thread);
  may_gather_ = false;
  gathering_.reset();
  if (!is_non_stop()) {
    for (const auto& [thread, stepper] : std::exchange(steppers_, {})) {
      std::optional<PendingStop> overtaken = waiting_.take_of(thread);
      if (!overtaken || overtaken->reason == Reason::ThreadExited) continue;
      if (overtaken->reason == Reason::StepEnded) {
        move(thread, Motion::run(), stepper.signal);
      } else {
        waiting_.push_front(std::move(*overtaken));
      }
    }
    // So that the list of threads is true, and a process that has just died is not shown stopped.
    take_host_events();
  }
  if (end_) return end_;
  if (stop.reason != Reason::ThreadExited && !process_.is_alive(stop.thread)) {
    parked_.erase(stop.thread);
    return std::nullopt;
  }

  is_resumed_ = is_non_stop();
  summarise_hits(stop);
  return stop;
}

}  // namespace wavestep::engine
