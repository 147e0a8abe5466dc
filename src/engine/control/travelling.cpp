// The part of RunControl that moves through the GPU's history, while the live program is held.

#include <sys/eventfd.h>

#include "engine/control/run_control.h"
#include "engine/history/journey.h"
#include "support/error.h"
#include "support/scope_exit.h"

namespace wavestep::engine {

void RunControl::apply_record_settings() {
  target::Recording* const recording = process_.gpu().recording();
  if (recording == nullptr) return;
  recording->set_memory_limit(parts_.settings.record_limit);
  recording->set_recording(parts_.settings.records);
  process_.threads().set_keeps_numbers(parts_.settings.records);
}

target::Recording& RunControl::recording() {
  target::Recording* const recording = process_.gpu().recording();
  if (recording == nullptr) fail("{}", kRecordingNeedsVirtualGpu);
  if (!recording->is_recording()) {
    fail("Nothing is being recorded. Use \"record\", before \"run\" or at any stop.");
  }
  if (is_non_stop()) fail("Going back needs all-stop mode. Use \"set non-stop off\" and \"run\".");
  if (is_resumed_) fail("Cannot execute this command while the target is running.");
  if (!recording->status()) fail("Nothing has been recorded: the program has not used the GPU.");
  return *recording;
}

void RunControl::prepare_to_travel(const Thread& traveller) {
  eventfd_t stale = 0;
  eventfd_read(parts_.interrupt_fd, &stale);
  if (process_.is_in_past()) return;
  home_ = traveller;
  parts_.breakpoints.before_resume();
  parts_.breakpoints.leave_present();
}

template <class Way>
void RunControl::begin_journey(const Thread& traveller, Way way) {
  recording();
  prepare_to_travel(traveller);
  const Thread host = some_host_thread(home_.is_wave() ? process_.host().pid() : home_.host_id);
  journey_ = std::make_shared<Journey>(
      Journey::Parts{process_, parts_.breakpoints, parts_.observer, host, home_}, traveller,
      std::move(way));
  is_resumed_ = true;
}

void RunControl::reverse(const Thread& thread, std::unique_ptr<Retreat> retreat) {
  begin_journey(thread, std::move(retreat));
}

void RunControl::resume_in_past(const Thread& thread, std::optional<Plan> plan) {
  begin_journey(thread, std::move(plan));
}

void RunControl::travel_to(const Thread& traveller, target::Moment moment) {
  target::Recording& history = recording();
  prepare_to_travel(traveller);
  const ScopeExit settle([this] { settle_after_travel(); });
  history.go_to(moment);
}

void RunControl::settle_after_travel() {
  if (!std::exchange(was_in_past_, process_.is_in_past()) && was_in_past_) {
    parts_.observer.notice("[In the past: the GPU is shown as it was. The host is not rewound.]");
  }
  if (!process_.is_in_past()) {
    parts_.breakpoints.return_to_present();
    apply_record_settings();  // The limit may have changed meanwhile.
  }
  parts_.breakpoints.moment_changed();
}

std::optional<Stop> RunControl::go_on_with_journey() {
  std::optional<Stop> stop;
  try {
    for (const auto end = Clock::now() + kLongestPoll; !stop && Clock::now() < end;) {
      eventfd_t count = 0;
      stop = eventfd_read(parts_.interrupt_fd, &count) == 0 ? journey_->interrupt()
                                                            : journey_->advance();
    }
  } catch (const Error& error) {
    stop = journey_->give_up(error.what());
  }
  if (!stop) return stop;
  journey_.reset();
  is_resumed_ = false;
  settle_after_travel();
  summarise_hits(*stop);
  return stop;
}

}  // namespace wavestep::engine
