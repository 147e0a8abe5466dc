#include "engine/control/run_control.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <csignal>

#include "support/error.h"
#include "support/scope_exit.h"

namespace wavestep::engine {
namespace {

using target::Motion;

bool share_workgroup(const Thread& one, const Thread& other) {
  return one.is_wave() && other.is_wave() && one.wave.dispatch == other.wave.dispatch &&
         one.wave.workgroup == other.wave.workgroup;
}

}  // namespace

RunControl::RunControl(const Parts& parts) : process_(parts.process), parts_(parts) {
  set_held(true);
  parked_ = {Thread::of_host(process_.host().pid())};
}

void RunControl::set_held(bool held) {
  if (std::exchange(is_held_, held) == held) return;
  if (held) {
    process_.gpu().hold();
    process_.host().hold();
  } else {
    process_.host().release();
    process_.gpu().release();
  }
}

void RunControl::move(const Thread& thread, const Motion& motion, int signal) {
  if (thread.is_wave()) {
    process_.gpu().resume({&thread.wave.id, 1}, motion);
  } else {
    process_.host().resume(thread.host_id, motion, signal);
  }
}

void RunControl::unpark(const Parked& parked) {
  if (parked.thread.is_wave() && parked.signal != 0) {
    process_.gpu().deliver_exception(parked.thread.wave.id);
  } else {
    move(parked.thread, Motion::run(), parked.signal);
  }
}

void RunControl::set_signal(const Thread& thread, int signal) {
  const bool is_parked = parked_ && parked_->thread == thread;
  if (thread.is_wave() && signal != 0 && !(is_parked && parked_->signal == signal)) {
    fail("Resuming with signal {} is not supported by this agent.", signal_name(signal));
  }
  if (is_parked) {
    parked_->signal = signal;
  } else if (!thread.is_wave()) {
    process_.host().carry_on(thread.host_id, signal);
  }
}

void RunControl::resume(std::optional<Plan> plan) {
  eventfd_t stale = 0;
  eventfd_read(parts_.interrupt_fd, &stale);
  // Threads that were held just as they stopped are heard first, so that none gets a new motion
  // while it has something to report.
  take_host_events();
  take_wave_stops();

  if (plan && !end_) begin(std::move(*plan));
  if (parked_) unpark(*std::exchange(parked_, {}));
}

void RunControl::begin(Plan plan) {
  const Thread thread = plan.thread();
  if (const auto own = std::ranges::find(waiting_, thread, &Stop::thread); own != waiting_.end()) {
    // A signal has to be told first. A hit is no news, since the user has seen the thread there.
    if (own->reason != Stop::Reason::Breakpoint) {
      std::rotate(waiting_.begin(), own, own + 1);
      return;
    }
    parts_.breakpoints.pass(own->hits);
    waiting_.erase(own);
    move(thread, Motion::run());
  }
  // A wave whose exception goes to the runtime never moves again.
  if (thread.is_wave() && parked_ && parked_->thread == thread && parked_->signal != 0) return;

  // A thread that was held just short of a hook is about to step over it.
  if (!thread.is_wave()) parts_.sites.run_hooks(process_.pc(thread));
  if (parked_) unpark(*std::exchange(parked_, {}));
  plan_ = std::move(plan);
  advance_plan();
}

std::optional<Stop> RunControl::poll() {
  if (std::optional<Stop> stop = take_interrupt()) return report(std::move(*stop));
  // The hold ends only once nothing is left to report, so that queued stops cost no resume.
  for (bool has_news = true; has_news;) {
    if (end_) return end_;
    if (std::optional<Stop> stop = next_stop()) return report(std::move(*stop));
    set_held(false);
    const size_t waiting = waiting_.size();
    has_news = take_host_events();
    take_wave_stops();
    has_news |= waiting_.size() != waiting;
    if (std::optional<Stop> stop = has_news ? take_interrupt() : std::nullopt) {
      return report(std::move(*stop));
    }
  }
  return std::nullopt;
}

Stop RunControl::wait() {
  for (;; sleep()) {
    if (std::optional<Stop> stop = poll()) return std::move(*stop);
  }
}

void RunControl::sleep() {
  std::array<pollfd, 3> sources{{{process_.host().event_fd(), POLLIN},
                                 {process_.gpu().event_fd(), POLLIN},
                                 {parts_.interrupt_fd, POLLIN}}};
  // No event says that a wave has come to a barrier, so look often while that could matter.
  const int timeout_ms = waiting_.empty() ? -1 : 1;
  ::poll(sources.data(), sources.size(), timeout_ms);
}

std::optional<Stop> RunControl::take_interrupt() {
  if (eventfd_t count = 0; end_ || eventfd_read(parts_.interrupt_fd, &count) != 0) {
    return std::nullopt;
  }
  set_held(true);
  take_host_events();
  const std::vector<pid_t> threads = process_.host().threads();
  if (threads.empty()) return std::nullopt;  // It is ending anyway.
  const pid_t main = process_.host().pid();
  Thread thread = Thread::of_host(std::ranges::count(threads, main) != 0 ? main : threads.front());
  if (plan_ && process_.is_alive(plan_->thread())) thread = plan_->thread();
  return Stop{.reason = Stop::Reason::Interrupted, .thread = thread, .code = SIGINT};
}

bool RunControl::must_wait(const Stop& stop) const {
  if (!plan_ || !plan_->thread().is_wave() || is_planned(stop.thread)) return false;
  return stop.thread.is_wave() || stop.reason == Stop::Reason::Breakpoint;
}

bool RunControl::is_gathering() {
  if (is_held_ || waiting_.empty() || (plan_ && plan_->thread().is_wave())) return false;
  // A condition singles a wave out, and the others would only run to their end.
  const Stop& first = waiting_.front();
  if (!first.thread.is_wave() || first.hits.empty() || !first.hits.front().condition.empty()) {
    return false;
  }
  if (!gathering_) gathering_.emplace(first.thread.wave.dispatch);
  return !gathering_->is_over(process_.gpu(), waiting_);
}

std::optional<Stop> RunControl::next_stop() {
  if (is_gathering()) return std::nullopt;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    if (must_wait(*next)) {
      ++next;
      continue;
    }
    Stop stop = std::move(*next);
    waiting_.erase(next);
    if (stop.reason == Stop::Reason::ThreadExited) return stop;
    if (process_.is_alive(stop.thread)) {
      if (stop.reason != Stop::Reason::Breakpoint) return stop;
      stop.hits = parts_.breakpoints.confirm(stop.thread, std::move(stop.hits));
      if (!stop.hits.empty()) return stop;
      move(stop.thread, Motion::run());
    }
    next = waiting_.begin();
  }
  return clear_way_to_barrier();
}

// A barrier needs every wave of the workgroup, also those whose stops are waiting. Their hits are
// counted and passed, and the user is told. An exception cannot be passed, so it ends the step.
std::optional<Stop> RunControl::clear_way_to_barrier() {
  if (waiting_.empty() || !plan_ || !process_.gpu().waits_at_barrier(plan_->thread().wave.id)) {
    return std::nullopt;
  }
  const auto is_needed = [&](const Stop& stop) {
    return share_workgroup(stop.thread, plan_->thread());
  };
  size_t passed = 0;
  for (auto next = waiting_.begin();
       (next = std::find_if(next, waiting_.end(), is_needed)) != waiting_.end();) {
    Stop stop = std::move(*next);
    next = waiting_.erase(next);
    if (stop.reason != Stop::Reason::Breakpoint) return stop;
    passed += parts_.breakpoints.pass(stop.hits) ? 1 : 0;
    move(stop.thread, Motion::run());
  }
  if (passed > 0) {
    parts_.observer.notice(
        strfmt("[{} other {} of this workgroup passed a breakpoint to reach the barrier]", passed,
               passed == 1 ? "wave" : "waves"));
  }
  return std::nullopt;
}

Stop RunControl::report(Stop stop) {
  set_held(true);
  // A step that was cut short leaves its motion behind. When that ends, nobody is waiting for it.
  plan_.reset();
  gathering_.reset();
  std::erase_if(waiting_, [&](const Stop& overtaken) {
    if (overtaken.reason == Stop::Reason::StepEnded) move(overtaken.thread, Motion::run());
    return overtaken.reason == Stop::Reason::StepEnded ||
           overtaken.reason == Stop::Reason::ThreadExited;
  });
  if (stop.reason == Stop::Reason::Signal) {
    const bool passes = stop.thread.is_wave() ? stop.is_exception : parts_.signals[stop.code].pass;
    parked_ = {stop.thread, passes ? stop.code : 0};
  } else if (stop.reason == Stop::Reason::Breakpoint || stop.reason == Stop::Reason::StepEnded) {
    parked_ = {stop.thread};
  }
  for (const BreakpointHit& hit : stop.hits) stop.lanes |= hit.lanes;
  if (!stop.hits.empty()) stop.entered = stop.hits.front().function;

  // So that the list of threads is true, and a process that has just died is not shown as stopped.
  take_host_events();
  if (!end_ && stop.reason != Stop::Reason::ThreadExited && !process_.is_alive(stop.thread)) {
    parked_.reset();
    return wait();
  }
  return end_.value_or(std::move(stop));
}

void RunControl::run_until_return(const Thread& thread, uint64_t address, uint64_t stack_pointer) {
  const bool was_held = is_held_;
  call_ = {thread, address, stack_pointer};
  const ScopeExit restore([&] {
    std::ranges::copy(call_->postponed, std::back_inserter(inbox_));
    call_.reset();
    set_held(was_held);
  });

  move(thread, Motion::to({address}));
  set_held(false);
  while (!call_->end && !end_) {
    if (take_host_events()) continue;
    take_wave_stops();
    if (eventfd_t count = 0; eventfd_read(parts_.interrupt_fd, &count) == 0) {
      tgkill(process_.host().pid(), thread.host_id, SIGINT);
    }
    sleep();
  }
  if (end_ || call_->end->reason == Stop::Reason::ThreadExited) {
    fail("The program being debugged exited while in a function called from Wavestep.");
  }
  if (call_->end->reason == Stop::Reason::Signal) {
    fail(
        "The program being debugged received signal {} while in a function called from Wavestep.\n"
        "Its registers are back as they were before the call.",
        signal_name(call_->end->code));
  }
}

}  // namespace wavestep::engine
