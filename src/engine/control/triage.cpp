// The half of RunControl that decides what each event means.

#include "engine/control/run_control.h"
#include "engine/control/wave_signal.h"
#include "support/error.h"

namespace wavestep::engine {

using target::HostEvent;
using target::Motion;

bool RunControl::take_host_events() {
  // Through a member, because a condition that calls a function comes back here.
  std::ranges::copy(process_.host().poll(), std::back_inserter(inbox_));
  const bool has_any = !inbox_.empty();
  while (!inbox_.empty()) {
    const HostEvent event = inbox_.front();
    inbox_.pop_front();
    on_host_event(event);
  }
  return has_any;
}

void RunControl::on_host_event(const HostEvent& event) {
  const Thread thread = Thread::of_host(event.thread);
  switch (event.kind) {
    case HostEvent::Kind::ThreadStarted: {
      KnownThread& known = process_.threads().add(thread);
      known.thread_pointer = event.thread_pointer;
      return parts_.observer.host_thread_started(known);
    }
    case HostEvent::Kind::ThreadExited: return on_thread_exit(thread);
    case HostEvent::Kind::Exited: end_ = {Stop::Reason::Exited, thread, event.code}; return;
    case HostEvent::Kind::Killed: end_ = {Stop::Reason::Killed, thread, event.code}; return;
    case HostEvent::Kind::Exec:
      plan_.reset();
      waiting_.clear();
      process_.threads().add(thread).thread_pointer = 0;
      parts_.observer.notice(strfmt("process {} is executing new program: {}", event.thread,
                                    process_.host().executable()));
      parts_.loaders.image_started();
      return move(thread, Motion::run());
    default: break;
  }
  // Another thread may have ended the process since.
  if (!process_.host().is_halted(event.thread)) return;
  if (event.kind == HostEvent::Kind::Signal) return on_host_signal(thread, event.code);
  parts_.sites.run_hooks(process_.pc(thread));
  if (!process_.host().is_halted(event.thread)) return;
  if (call_ && call_->thread == thread) return on_arrival_in_call(thread);
  if (call_) return call_->postponed.push_back(event);
  on_arrival(thread, event.kind == HostEvent::Kind::Arrived);
}

void RunControl::on_host_signal(const Thread& thread, int signal) {
  const SignalPolicy::Handling& handling = parts_.signals[signal];
  if (!handling.stop) {
    if (handling.print) parts_.observer.signal_passed(process_.known(thread), signal);
    process_.host().carry_on(thread.host_id, handling.pass ? signal : 0);
  } else if (call_ && call_->thread == thread) {
    call_->end = {Stop::Reason::Signal, thread, signal};
  } else {
    waiting_.push_back({Stop::Reason::Signal, thread, signal});
  }
}

void RunControl::on_thread_exit(const Thread& thread) {
  // The main thread's exit is the process's, which is announced in its turn.
  if (thread.host_id == process_.host().pid()) return;
  if (const KnownThread* known = process_.threads().find(thread); known && !thread.is_wave()) {
    parts_.observer.host_thread_exited(*known);
    process_.threads().remove(thread);
  }
  const Stop stop{Stop::Reason::ThreadExited, thread};
  if (call_ && call_->thread == thread) call_->end = stop;
  if (is_planned(thread)) waiting_.push_front(stop);
}

void RunControl::take_wave_stops() {
  for (const target::WaveStop& stop : process_.gpu().poll()) {
    using Reason = target::WaveStopReason;
    if (stop.reason == Reason::Exited) {
      if (plan_ && plan_->thread().wave.id == stop.wave) on_thread_exit(plan_->thread());
      continue;
    }
    const std::optional<target::Wave> wave = process_.gpu().find_wave(stop.wave);
    if (!wave) continue;
    const Thread thread = Thread::of_wave(*wave);
    if (stop.reason == Reason::Breakpoint || stop.reason == Reason::Arrived) {
      on_arrival(thread, stop.reason == Reason::Arrived);
    } else {
      waiting_.push_back(signal_stop(process_, thread, stop));
    }
  }
}

void RunControl::on_arrival(const Thread& thread, bool motion_is_complete) {
  std::vector<BreakpointHit> hits = parts_.breakpoints.test(thread);
  if (!hits.empty()) {
    Stop stop{.reason = Stop::Reason::Breakpoint, .thread = thread, .hits = std::move(hits)};
    waiting_.insert(is_planned(thread) ? waiting_.begin() : waiting_.end(), std::move(stop));
  } else if (!is_planned(thread)) {
    move(thread, Motion::run());
  } else if (motion_is_complete) {
    advance_plan();
  } else {
    move(thread, planned_motion_);
  }
}

// Breakpoints are passed during a call: there is no frame of the user's to come back to.
void RunControl::on_arrival_in_call(const Thread& thread) {
  if (process_.pc(thread) == call_->return_address &&
      to_unsigned(process_.read_register(thread, x86::kRsp).value()) == call_->stack_pointer) {
    call_->end = {Stop::Reason::StepEnded, thread};
  } else {
    process_.host().carry_on(thread.host_id, 0);
  }
}

void RunControl::advance_plan() {
  Stop ended{.reason = Stop::Reason::StepEnded, .thread = plan_->thread()};
  try {
    auto verdict = plan_->advance(process_);
    if (auto* motion = std::get_if<Motion>(&verdict)) {
      planned_motion_ = std::move(*motion);
      return move(plan_->thread(), planned_motion_);
    }
    ended.entered = std::get<Finished>(verdict).entered;
  } catch (const Error& error) {
    ended.detail = error.what();
  }
  waiting_.push_front(std::move(ended));
}

}  // namespace wavestep::engine
