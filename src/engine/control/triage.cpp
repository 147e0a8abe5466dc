// The part of RunControl that decides what each event means.

#include <csignal>

#include "engine/check/reports.h"
#include "engine/control/run_control.h"
#include "engine/launches/fault_report.h"
#include "engine/launches/launches.h"
#include "support/error.h"
#include "support/text.h"
#include "target/checks.h"
#include "target/private_stop.h"
#include "wire/memory_note.h"

namespace wavestep::engine {

using target::HostEvent;
using Reason = Stop::Reason;

namespace {

bool moves_data(const HipCall& call) {
  return call.kind == wire::CallKind::Copy || call.kind == wire::CallKind::Fill;
}

PendingStop stop_for(const Reports::News& news, const Thread& thread) {
  return {{.reason = Reason::Finding,
           .thread = thread,
           .lanes = thread.is_wave() ? LaneMask{1} << news.lane : 0,
           .detail = join(lines_of(news.report), "\n")}};
}

bool is_late_access(const target::WaveStop& stop) {
  return stop.reason == target::WaveStopReason::Watch && stop.is_late;
}

}  // namespace

bool RunControl::take_events() {
  const bool has_host_events = take_host_events();
  return (!end_ && take_gpu_events()) || has_host_events;
}

bool RunControl::take_host_events() {
  // Through a member, because a condition that calls a function comes back here.
  std::ranges::copy(process_.host().poll(), std::back_inserter(inbox_));
  const bool has_any = !inbox_.empty();
  while (!inbox_.empty()) {
    const HostEvent event = std::move(inbox_.front());
    inbox_.pop_front();
    on_host_event(event);
  }
  return has_any;
}

void RunControl::on_host_event(const HostEvent& event) {
  using Kind = HostEvent::Kind;
  const Thread thread = Thread::of_host(event.thread);
  switch (event.kind) {
    case Kind::ThreadStarted: {
      KnownThread& known = process_.threads().add(thread);
      known.thread_pointer = event.thread_pointer;
      return parts_.observer.host_thread_started(known);
    }
    case Kind::ThreadExited: return on_thread_exit(thread);
    case Kind::ChildReleased: return parts_.observer.child_released(event.code, event.is_vfork);
    case Kind::Exited: end_ = {Reason::Exited, thread, event.code}; return;
    case Kind::Killed: end_ = {Reason::Killed, thread, event.code}; return;
    case Kind::FollowedExited:
    case Kind::FollowedKilled:
      return parts_.observer.followed_process_ended(
          {event.kind == Kind::FollowedExited ? Reason::Exited : Reason::Killed, thread,
           event.code});
    case Kind::Exec:
    case Kind::Switched: return on_new_image(event);
    // Another thread may have ended the process since.
    default: return process_.is_halted(thread) ? on_host_stop(thread, event) : void();
  }
}

void RunControl::on_new_image(const HostEvent& event) {
  target::Host& host = process_.host();
  set_lock({});
  steppers_.clear();
  parked_.clear();
  waiting_ = {};
  if (event.kind == HostEvent::Kind::Exec) {
    process_.gpu().image_replaced();
    process_.threads().add(Thread::of_host(event.thread)).thread_pointer = 0;
    parts_.observer.notice(
        strfmt("process {} is executing new program: {}", event.thread, host.executable()));
  } else {
    process_.threads().clear();
    process_.gpu().attach(host.pid(), parts_.loaders);
    apply_record_settings();
    process_.refresh_threads();
    parts_.observer.notice(strfmt("[Following process {}: {}]", host.pid(), host.executable()));
  }
  parts_.breakpoints.process_replaced();
  parts_.loaders.image_started();
  if (event.kind == HostEvent::Kind::Exec) {
    return on_process_event(Thread::of_host(event.thread), Breakpoint::Kind::CatchExec,
                            "exec'd " + host.executable());
  }
  for (const pid_t id : host.threads()) move(Thread::of_host(id), Motion::run());
}

void RunControl::on_process_event(const Thread& thread, Breakpoint::Kind kind,
                                  std::string description) {
  PendingStop stop{{Reason::Breakpoint, thread}};
  stop.hits = parts_.breakpoints.test_process_event(thread, kind, std::move(description));
  if (stop.hits.empty()) return carry_on(thread);
  enqueue(std::move(stop));
}

void RunControl::on_host_stop(const Thread& thread, const HostEvent& event) {
  using Kind = HostEvent::Kind;
  if (event.kind == Kind::Signal) return on_host_signal(thread, event.code);
  if (event.kind == Kind::Breakpoint || event.kind == Kind::Arrived)
    parts_.sites.run_hooks(process_.pc(thread));
  if (!process_.is_halted(thread)) return;
  if (is_at_finding_hook(thread)) take_other_findings(&thread);
  if (call_ && call_->thread == thread) return on_arrival_in_call(thread);
  if (call_) return call_->postponed.push_back(event);
  if (event.kind == Kind::Watch) return on_host_access(thread, WatchSites::touches_in(event.hits));
  if (event.kind == Kind::Fork) {
    return on_process_event(
        thread, event.is_vfork ? Breakpoint::Kind::CatchVfork : Breakpoint::Kind::CatchFork,
        strfmt("{}forked process {}", event.is_vfork ? "v" : "", event.code));
  }
  on_arrival(thread, event.kind == Kind::Arrived);
}

void RunControl::on_host_signal(const Thread& thread, int signal) {
  const SignalPolicy::Handling& handling = parts_.settings.signals[signal];
  if (!handling.stop) {
    if (handling.print) parts_.observer.signal_passed(process_.known(thread), signal);
    carry_on(thread, handling.pass ? signal : 0);
  } else if (call_ && call_->thread == thread) {
    call_->end = {Reason::Signal, thread, signal};
  } else {
    PendingStop stop{{Reason::Signal, thread, signal}};
    const std::optional<Bytes> info = process_.host().signal_info(thread.host_id);
    if (siginfo_t fault{}; signal == SIGSEGV && info) {
      std::ranges::copy(*info, writable_bytes_of(fault).begin());
      const auto address = reinterpret_cast<uintptr_t>(fault.si_addr);
      stop.detail = explain_host_fault(process_, address).value_or("");
    }
    waiting_.push_back(std::move(stop));
  }
}

void RunControl::on_host_access(const Thread& thread, const std::vector<Touch>& touches) {
  BreakpointTable& breakpoints = parts_.breakpoints;
  // The runtime makes some copies with the CPU, a few bytes at a time and deep in its own code.
  if (const auto call = call_in_progress(process_, thread.host_id); call && moves_data(*call)) {
    breakpoints.defer_access(thread.host_id, call->return_address, describe_call(process_, *call),
                             touches);
    return carry_on(thread);
  }
  PendingStop stop{{Reason::Breakpoint, thread, 0, breakpoints.test_access(&thread, touches)}};
  if (stop.hits.empty()) return carry_on(thread);
  // It will be resumed past a trap on the next instruction, so that is met now.
  parts_.sites.run_hooks(process_.pc(thread));
  finish_access(stop);
  enqueue(std::move(stop));
}

void RunControl::on_thread_exit(const Thread& thread) {
  // The main thread's exit is the process's, which is announced in its turn.
  if (thread.host_id == process_.host().pid()) return;
  if (const KnownThread* known = process_.threads().find(thread); known && !thread.is_wave()) {
    parts_.observer.host_thread_exited(*known);
    process_.threads().remove(thread);
  }
  parked_.erase(thread);
  waiting_.take_of(thread);
  const Stop stop{Reason::ThreadExited, thread};
  if (call_ && call_->thread == thread) call_->end = stop;
  if (steppers_.contains(thread) || (lock_ == thread && !call_)) waiting_.push_front({stop});
  parts_.breakpoints.owners_ended();
}

bool RunControl::take_gpu_events() {
  const std::vector<target::WaveStop> stops = process_.gpu().poll();
  std::vector<target::WaveStop> accesses;
  std::ranges::copy_if(stops, std::back_inserter(accesses), is_late_access);
  on_late_accesses(std::move(accesses));
  for (const target::WaveStop& stop : stops) {
    if (!is_late_access(stop)) on_wave_stop(stop);
  }
  const target::WatchEvents watched = process_.gpu().poll_watches();
  for (const target::TransferStop& transfer : watched.transfers) on_transfer(transfer);
  if (!watched.ended.empty()) parts_.breakpoints.owners_ended();
  return take_other_findings() || !stops.empty() || !watched.transfers.empty();
}

void RunControl::on_wave_stop(const target::WaveStop& stop) {
  using Why = target::WaveStopReason;
  if (stop.reason == Why::Exited) {
    const auto stepper = steppers_.find(Thread::of_wave({.id = stop.wave}));
    return stepper != steppers_.end() ? on_thread_exit(Thread(stepper->first))
                                      : parts_.breakpoints.owners_ended();
  }
  const std::optional<target::Wave> wave = process_.gpu().find_wave(stop.wave);
  if (!wave) return;
  const Thread thread = Thread::of_wave(*wave);
  if (stop.reason == Why::Breakpoint || stop.reason == Why::Arrived) {
    on_arrival(thread, stop.reason == Why::Arrived);
  } else if (stop.reason == Why::Watch) {
    enqueue({{Reason::Breakpoint, thread},
             WatchSites::touches_in(stop.accesses),
             parts_.breakpoints.watch_generation()});
  } else if (stop.reason == Why::Finding) {
    on_wave_finding(thread);
  } else {
    on_wave_signal(thread, stop);
  }
}

void RunControl::on_wave_finding(const Thread& wave) {
  const std::optional<findings::MadeNan> nan = process_.gpu().checks()->take_nan(wave.wave.id);
  const std::shared_ptr<Reports>& reports = parts_.settings.reports;
  const auto id = static_cast<uint64_t>(wave.wave.id);
  const std::optional<Reports::News> first = reports ? reports->take_news(id) : std::nullopt;
  if (!first) {
    PendingStop stop{{Reason::Breakpoint, wave}};
    if (nan) stop.hits = parts_.breakpoints.test_nan(wave, *nan);
    return stop.hits.empty() ? carry_on(wave) : enqueue(std::move(stop));
  }
  PendingStop stop = stop_for(*first, wave);
  // One instruction can have several bugs.
  while (const auto next = reports->take_news(id))
    stop.detail += "\n" + stop_for(*next, wave).detail;
  enqueue(std::move(stop));
}

bool RunControl::is_at_finding_hook(const Thread& thread) {
  if (!parts_.settings.reports) return false;
  const uint64_t pc = process_.pc(thread);
  const Image* const image = process_.program().image_at(pc);
  return image != nullptr && image->is_shim() && image->address_of(wire::kFindingHookSymbol) == pc;
}

// Those of copies, and others for which no wave stands still.
bool RunControl::take_other_findings(const Thread* at_hook) {
  if (!parts_.settings.reports) return false;
  const auto call =
      at_hook != nullptr ? call_in_progress(process_, at_hook->host_id) : std::nullopt;
  bool has_any = false;
  while (const auto news = parts_.settings.reports->take_news(0, call ? call->site : 0)) {
    if (!call_) set_held(true);  // Before the thread at the hook is sent on its way.
    PendingStop stop =
        stop_for(*news, at_hook != nullptr ? *at_hook : some_host_thread(process_.host().pid()));
    stop.paused_queue = target::QueueId{};
    waiting_.push_back(std::move(stop));
    has_any = true;
  }
  return has_any;
}

Thread RunControl::some_host_thread(pid_t preferred) {
  const std::vector<pid_t> threads = process_.host().threads();
  const bool is_gone = !threads.empty() && std::ranges::count(threads, preferred) == 0;
  return Thread::of_host(is_gone ? threads.front() : preferred);
}

bool RunControl::passes_signal(const Stop& stop) const {
  const bool passes = parts_.settings.signals[stop.code].pass;
  // A wave cannot get past a trap that is an exception, and no debug trap is the runtime's concern.
  return stop.thread.is_wave() ? stop.is_exception && (passes || stop.code == SIGTRAP) : passes;
}

void RunControl::on_wave_signal(const Thread& wave, const target::WaveStop& cause) {
  PendingStop stop{{.reason = Reason::Signal,
                    .thread = wave,
                    .code = signal_for(cause.reason),
                    .is_exception = cause.reason != target::WaveStopReason::DebugTrap}};
  stop.cause = cause;
  const SignalPolicy::Handling& handling = parts_.settings.signals[stop.code];
  if (handling.stop) return enqueue(std::move(stop));
  if (handling.print) parts_.observer.signal_passed(process_.known(wave), stop.code);
  if (!passes_signal(stop)) return carry_on(wave);
  steppers_.erase(wave);
  set_lock({});
  process_.gpu().deliver_exception(wave.wave.id);
}

// A copy is the doing of the call that asked for it. If that has yet to return, the user's own line
// is only a moment away, and the best place to stop.
void RunControl::on_transfer(const target::TransferStop& transfer) {
  const target::PrivateStop host_is_still(process_.host());
  const std::vector<Touch> touches = WatchSites::touches_in(transfer.accesses);
  const std::optional<HipCall> call = call_behind(process_, transfer);
  const std::string name = call ? describe_call(process_, *call) : "a copy of the runtime's";
  if (call && !call->has_returned && moves_data(*call)) {
    parts_.breakpoints.defer_access(call->thread, call->return_address, name, touches);
    return process_.gpu().resume_queue(transfer.queue);
  }

  const Thread thread = some_host_thread(call ? call->thread : process_.host().pid());
  PendingStop stop{{Reason::Breakpoint, thread}};
  stop.hits =
      parts_.breakpoints.test_access(process_.is_alive(thread) ? &thread : nullptr, touches);
  for (const BreakpointHit& hit : stop.hits) hit.watch->accessor = name + doubt_about(hit, touches);
  if (stop.hits.empty()) return process_.gpu().resume_queue(transfer.queue);
  stop.paused_queue = transfer.queue;
  waiting_.push_back(std::move(stop));
}

void RunControl::enqueue(PendingStop stop) {
  if (steppers_.contains(stop.thread)) {
    waiting_.push_front(std::move(stop));
  } else {
    waiting_.push_back(std::move(stop));
  }
}

bool RunControl::is_motion_complete(const Thread& thread) {
  const auto stepper = steppers_.find(thread);
  return stepper != steppers_.end() &&
         stepper->second.motion.ends_at(process_.pc(thread), process_.active_lanes(thread));
}

void RunControl::on_arrival(const Thread& thread, bool motion_is_complete) {
  if (is_single_stepped(thread)) motion_is_complete = is_motion_complete(thread);
  PendingStop stop{{Reason::Breakpoint, thread, 0, parts_.breakpoints.test(thread)}};
  stop.motion_is_complete = motion_is_complete;
  if (!stop.hits.empty()) {
    enqueue(std::move(stop));
  } else if (steppers_.contains(thread)) {
    go_on_with_plan(thread, motion_is_complete);
  } else {
    move(thread, Motion::run());
  }
}

// Breakpoints are passed during a call: there is no frame of the user's to come back to.
void RunControl::on_arrival_in_call(const Thread& thread) {
  if (process_.pc(thread) == call_->return_address &&
      to_unsigned(process_.read_register(thread, x86::kRsp).value()) == call_->stack_pointer) {
    call_->end = {Reason::StepEnded, thread};
  } else {
    carry_on(thread);
  }
}

void RunControl::go_on_with_plan(const Thread& thread, bool motion_is_complete) {
  Stepper& stepper = steppers_.at(thread);
  if (!motion_is_complete) return move(thread, stepper.motion);

  PendingStop ended{{Reason::StepEnded, thread}};
  try {
    auto verdict = stepper.plan.advance(process_);
    if (auto* motion = std::get_if<Motion>(&verdict)) {
      stepper.motion = std::move(*motion);
      return move(thread, stepper.motion, std::exchange(stepper.signal, 0));
    }
    ended.entered = std::get<Finished>(verdict).entered;
  } catch (const Error& error) {
    ended.detail = error.what();
  }
  waiting_.push_front(std::move(ended));
}

}  // namespace wavestep::engine
