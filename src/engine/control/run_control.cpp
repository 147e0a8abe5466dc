// The part of RunControl that sets threads going.

#include "engine/control/run_control.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>

#include "engine/check/reports.h"
#include "support/error.h"
#include "support/scope_exit.h"
#include "target/checks.h"

namespace wavestep::engine {

RunControl::RunControl(const Parts& parts) : process_(parts.process), parts_(parts) {
  process_.gpu().attach(process_.host().pid(), parts_.loaders);
  set_held(true);
  if (parts_.settings.reports) parts_.settings.reports->clear();
  apply_check_settings();
  apply_record_settings();
  if (parts_.settings.records && process_.gpu().recording() == nullptr) {
    parts_.observer.warning(strfmt("Nothing is recorded. {}", kRecordingNeedsVirtualGpu));
  }
  for (const pid_t id : process_.host().threads()) parked_[Thread::of_host(id)] = {};
}

void RunControl::apply_check_settings() {
  target::Checks* const checks = process_.gpu().checks();
  const std::shared_ptr<Reports>& reports = parts_.settings.reports;
  if (checks == nullptr) {
    if (parts_.breakpoints.catches_nans()) parts_.observer.warning(kNansNeedVirtualGpu);
    if (!reports || !reports->is_on()) return;
    return parts_.observer.warning(
        "Nothing is checked. Checks need the virtual GPU: start Wavestep with --gpu=virtual "
        "--backend=direct.");
  }
  checks->set_checks(reports && reports->is_on() ? std::bind_front(&Reports::make_client, reports)
                                                 : target::Checks::ClientMaker());
}

bool RunControl::is_running(const Thread& thread) const {
  return is_resumed_ && !(is_non_stop() && parked_.contains(thread));
}

const Thread* RunControl::stepped_wave() const {
  if (is_non_stop() || steppers_.empty()) return nullptr;
  const Thread& thread = steppers_.begin()->first;
  return thread.is_wave() ? &thread : nullptr;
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

void RunControl::set_lock(std::optional<Thread> thread) {
  if (std::exchange(lock_, thread) == thread) return;
  if (!thread) {
    process_.host().confine(std::nullopt);
    return process_.gpu().end_confinement();
  }
  process_.host().confine(thread->host_id);
  process_.gpu().confine({&thread->wave.id, thread->is_wave() ? 1U : 0U});
}

bool RunControl::is_single_stepped(const Thread& thread) const {
  return std::ranges::count(parts_.breakpoints.single_stepped_threads(), thread) != 0 &&
         !(call_ && call_->thread == thread);
}

void RunControl::move(const Thread& thread, const Motion& motion, int signal) {
  const Motion& actual = is_single_stepped(thread) ? Motion::instruction() : motion;
  if (thread.is_wave()) {
    process_.gpu().resume({&thread.wave.id, 1}, actual);
  } else {
    process_.host().resume(thread.host_id, actual, signal);
  }
}

void RunControl::carry_on(const Thread& thread, int signal) {
  if (thread.is_wave()) {
    process_.gpu().carry_on({&thread.wave.id, 1});
  } else {
    process_.host().carry_on(thread.host_id, signal);
  }
}

void RunControl::unpark(const Thread& thread) {
  const auto entry = parked_.extract(thread);
  if (!entry || !process_.is_halted(thread)) return;
  const auto [signal, exception, was_interrupted] = entry.mapped();
  if (thread.is_wave() && signal != 0) {
    process_.gpu().deliver_exception(thread.wave.id);
  } else if (was_interrupted && !is_single_stepped(thread)) {
    carry_on(thread, signal);
  } else {
    move(thread, Motion::run(), signal);
  }
}

void RunControl::unpark_all() {
  while (!parked_.empty()) unpark(Thread(parked_.begin()->first));
}

void RunControl::set_signal(const Thread& thread, int signal) {
  process_.require_present();
  const auto parked = parked_.find(thread);
  const bool is_parked = parked != parked_.end();
  if (thread.is_wave() && signal != 0 && !(is_parked && parked->second.exception == signal)) {
    fail("Resuming with signal {} is not supported by this agent.", signal_name(signal));
  }
  if (is_parked) {
    parked->second.signal = signal;
  } else if (!thread.is_wave()) {
    process_.host().carry_on(thread.host_id, signal);
  }
}

void RunControl::prepare_to_detach() {
  journey_.reset();
  if (target::Recording* const history = process_.gpu().recording()) history->set_recording(false);
  set_held(true);
  take_events();
  while (const std::optional<PendingStop> stop = waiting_.take_host_signal()) park(*stop);
  for (const auto& [thread, parked] : parked_) {
    if (!thread.is_wave() && parked.signal != 0) carry_on(thread, parked.signal);
  }
}

void RunControl::prepare_to_resume() {
  eventfd_t stale = 0;
  eventfd_read(parts_.interrupt_fd, &stale);
  // Threads that were held just as they stopped are heard first, so that none gets a new motion
  // while it has something to report.
  take_events();
  if (end_) return;
  parts_.breakpoints.before_resume();
  may_gather_ = true;
}

void RunControl::resume(const Thread& thread, std::optional<Plan> plan) {
  using Locking = ControlSettings::Locking;
  if (is_running(thread)) {
    fail("Cannot execute this command while the {} is running.",
         is_non_stop() ? "selected thread" : "target");
  }
  if (process_.is_in_past()) return resume_in_past(thread, std::move(plan));
  const Locking locking = is_non_stop() ? Locking::Off : parts_.settings.locking;
  const bool locks =
      locking == Locking::On || (locking == Locking::Step && plan && plan->is_step());
  if (locks && !process_.is_alive(thread)) {
    fail("Cannot execute this command without a live selected thread.");
  }
  prepare_to_resume();
  is_resumed_ = true;
  if (end_) return;

  // A wave whose exception goes to the runtime never moves again, and the rest is up to the host.
  const auto parked = parked_.find(thread);
  const bool gives_up = thread.is_wave() && parked != parked_.end() && parked->second.signal != 0;
  set_lock(locks && !gives_up ? std::optional(thread) : std::nullopt);
  for (const Thread& other : parts_.breakpoints.single_stepped_threads()) {
    const bool is_only_held = is_held_ && !parked_.contains(other) && !waiting_.has(other);
    if (is_only_held && process_.is_halted(other)) move(other, Motion::run());
  }
  if (plan && !gives_up) {
    begin(std::move(*plan));
  } else if (is_non_stop()) {
    process_.gpu().hold_launches(false);
  }
  if (is_non_stop() || lock_) {
    unpark(thread);
  } else {
    unpark_all();
  }
}

void RunControl::resume_all() {
  prepare_to_resume();
  is_resumed_ = true;
  if (end_) return;
  const GpuHold together(&process_);
  process_.gpu().hold_launches(false);
  unpark_all();
}

void RunControl::begin(Plan plan) {
  const Thread thread = plan.thread();
  if (std::optional<PendingStop> own = waiting_.take_of(thread)) {
    // A hit is no news, since the user has seen the thread there, and a wave that stands before an
    // access will stop there again. Anything else has to be told first.
    if (!own->is_plain_hit() && own->touches.empty()) return waiting_.push_front(std::move(*own));
    parts_.breakpoints.pass(thread, own->hits);
  }
  // A thread that was held just short of a hook is about to step over it.
  if (!thread.is_wave()) parts_.sites.run_hooks(process_.pc(thread));

  const auto parked = parked_.extract(thread);
  Stepper stepper{.plan = std::move(plan), .signal = parked ? parked.mapped().signal : 0};
  steppers_.insert_or_assign(thread, std::move(stepper));
  may_step_alone_ = true;
  go_on_with_plan(thread, true);
}

bool RunControl::sleep(int other_fd) {
  std::array<pollfd, 4> sources{{{other_fd, POLLIN},
                                 {process_.host().event_fd(), POLLIN},
                                 {process_.gpu().event_fd(), POLLIN},
                                 {parts_.interrupt_fd, POLLIN}}};
  // No event says that a wave has come to a barrier or ended, so look often while that matters.
  const bool awaits_wave = !waiting_.empty() || (lock_ && lock_->is_wave()) || awaited_;
  const bool has_more = std::exchange(has_broken_off_, false) || journey_;
  ::poll(sources.data(), sources.size(), has_more ? 0 : awaits_wave ? 1 : -1);
  return sources[0].revents != 0;
}

void RunControl::run_until_return(const Thread& thread, uint64_t address, uint64_t stack_pointer) {
  process_.require_present();
  const bool was_held = is_held_;
  const std::optional<Thread> earlier_lock = lock_;
  call_ = {thread, address, stack_pointer};
  const ScopeExit restore([&] {
    std::ranges::copy(call_->postponed, std::back_inserter(inbox_));
    call_.reset();
    set_held(was_held);
    set_lock(earlier_lock);
  });

  if (!is_resumed_) {
    const bool locks = parts_.settings.locking == ControlSettings::Locking::On;
    set_lock(locks ? std::optional(thread) : std::nullopt);
  }
  move(thread, Motion::to({address}));
  set_held(false);
  while (!call_->end && !end_) {
    if (take_events()) continue;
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
