#include "engine/history/journey.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <ranges>

#include "support/format.h"
#include "support/whole_wave_mode.h"

namespace wavestep::engine {
namespace {

using target::Footprint;
using target::Heading;
using target::Moment;
using Reason = Stop::Reason;

/// Spills run with every lane on for a few instructions, which is not a lane taking part.
void hide_whole_wave_mode(Process& process, const Thread& wave, std::span<Footprint> latest_first) {
  const LaneMask all = first_lanes(wave.wave.lane_count);
  const Footprint* before = nullptr;
  LaneMask really_active = all;
  for (Footprint& footprint : std::views::reverse(latest_first)) {
    if (footprint.active_lanes != all) {
      really_active = all;
    } else if (really_active == all && before != nullptr && before->active_lanes != all &&
               enters_whole_wave_mode(process.read_global<uint32_t>(before->pc).value_or(0))) {
      really_active = before->active_lanes;
    }
    footprint.active_lanes &= really_active;
    before = &footprint;
  }
}

bool is_beyond_gpu(Process& process, const Watchpoint& watch) {
  return std::ranges::any_of(watch.inputs(), [&](const WatchInput& input) {
    std::byte first{};
    return input.is_subject && input.address.space == AddressSpace::Global &&
           process.gpu().read_global(input.address.offset, {&first, 1}) == 0;
  });
}

}  // namespace

Journey::Journey(const Parts& parts, const Thread& traveller, Heading heading)
    : parts_(parts),
      process_(parts.process),
      recording_(*process_.gpu().recording()),
      status_(recording_.status().value()),
      traveller_(traveller),
      heading_(heading),
      start_(recording_.now()),
      leg_start_(start_),
      trail_end_(start_),
      progress_(recording_, heading) {}

Journey::Journey(const Parts& parts, const Thread& traveller, std::unique_ptr<Retreat> retreat)
    : Journey(parts, traveller, Heading::Backward) {
  retreat_ = std::move(retreat);
}

Journey::Journey(const Parts& parts, const Thread& traveller, std::optional<Plan> plan)
    : Journey(parts, traveller, Heading::Forward) {
  plan_ = std::move(plan);
}

std::optional<Stop> Journey::advance() {
  tell_progress();
  if (leg_) return leg_->search.is_over() ? arrive() : leg_->search.advance();
  if (!is_step()) {
    run_to_end();
  } else if (!traveller_.is_wave()) {
    go_to_nearest_wave();
  } else if (heading_ == Heading::Backward) {
    follow_trail_back();
  } else if (!motion_) {
    return ask_plan();
  } else {
    follow_trail_forward();
  }
  return std::nullopt;
}

void Journey::set_out(Moment end, std::optional<Stop> stop, bool is_alone) {
  const Search::Scope scope{heading_, leg_start_, end,
                            is_alone ? std::optional(traveller_) : std::nullopt, first_};
  leg_.emplace(Leg{Search(process_, parts_.breakpoints, parts_.host, scope), end, std::move(stop)});
}

void Journey::run_to_end() {
  const Moment end = heading_ == Heading::Backward ? status_.kept.begin : recording_.present();
  if (heading_ == Heading::Forward && traveller_.is_wave()) {
    const std::vector<Footprint> trail = recording_.trail(traveller_.wave.id, start_, heading_);
    if (!trail.empty()) first_ = trail.front().moment;
  }
  set_out(end, Stop{Reason::HistoryEnded}, false);
}

void Journey::go_to_nearest_wave() {
  const std::optional<target::Encounter> nearest =
      recording_.nearest_instruction(leg_start_, heading_);
  if (!nearest) return run_to_end();
  set_out(nearest->moment, Stop{Reason::StepEnded, Thread::of_wave(nearest->wave)}, false);
}

void Journey::follow_trail_back() {
  if (retreat_->stays()) return set_out(start_, Stop{Reason::StepEnded, traveller_}, true);
  std::vector<Footprint> trail = recording_.trail(traveller_.wave.id, trail_end_, heading_);
  if (trail.empty()) return end_of_trail_back();
  hide_whole_wave_mode(process_, traveller_, trail);
  for (const Footprint& footprint : trail) {
    if (const std::optional<Landing> landing = retreat_->consider(footprint)) {
      return set_out(
          landing->moment,
          Stop{.reason = Reason::StepEnded, .thread = traveller_, .entered = landing->entered},
          true);
    }
  }
  last_ = trail.back();
  trail_end_ = last_->moment;
}

void Journey::end_of_trail_back() {
  if (!last_ && !process_.is_alive(traveller_)) return go_to_nearest_wave();
  const uint64_t pc = last_ ? last_->pc : process_.pc(traveller_);
  const bool is_at_birth =
      status_.begins_with_program || pc == process_.dispatch_of(traveller_.wave).entry_address;
  if (!is_at_birth) return set_out(trail_end_, Stop{Reason::HistoryEnded}, true);
  if (!last_) return go_to_nearest_wave();
  const Landing landing = retreat_->best_so_far().value_or(Landing{trail_end_});
  set_out(landing.moment,
          Stop{.reason = Reason::StepEnded, .thread = traveller_, .entered = landing.entered},
          true);
}

std::optional<Stop> Journey::ask_plan() {
  auto verdict = plan_->advance(process_);
  if (const Finished* finished = std::get_if<Finished>(&verdict)) {
    return Stop{.reason = Reason::StepEnded, .thread = traveller_, .entered = finished->entered};
  }
  if (!recording_.is_in_past()) return end_of_history(leg_start_);
  motion_ = std::get<Motion>(std::move(verdict));
  first_.reset();
  last_.reset();
  return std::nullopt;
}

// A wave has arrived just before its next instruction, however long it waits there. So a step
// forward undoes a step back.
void Journey::follow_trail_forward() {
  if (ahead_.empty()) {
    ahead_ = recording_.trail(traveller_.wave.id, trail_end_, heading_);
    if (ahead_.empty()) return end_of_trail_forward();
    trail_end_ = next(ahead_.back().moment);
    std::ranges::reverse(ahead_);
  }
  for (; !ahead_.empty(); ahead_.pop_back()) {
    const Footprint& footprint = ahead_.back();
    if (last_ && motion_->ends_at(footprint.pc, footprint.active_lanes)) {
      return set_out(footprint.moment, std::nullopt, true);
    }
    if (!last_) first_ = footprint.moment;
    last_ = footprint;
  }
}

void Journey::end_of_trail_forward() {
  const Moment present = recording_.present();
  recording_.go_to(present);
  const bool has_ended = !process_.is_alive(traveller_);
  const bool arrives = !has_ended && last_ &&
                       motion_->ends_at(process_.pc(traveller_), process_.active_lanes(traveller_));
  if (has_ended) return set_out(trail_end_, Stop{Reason::ThreadExited, traveller_}, true);
  set_out(present, arrives ? std::nullopt : std::optional(Stop{Reason::HistoryEnded}), true);
}

std::optional<Stop> Journey::arrive() {
  std::optional<Stop> stop = std::move(leg_->stop);
  leg_start_ = leg_->end;
  leg_.reset();
  motion_.reset();
  recording_.go_to(leg_start_);
  if (stop && stop->reason == Reason::HistoryEnded) return end_of_history(leg_start_);
  if (stop && stop->reason == Reason::StepEnded && stop->thread != traveller_) {
    unsigned& lane = process_.known(stop->thread).lane;
    const LaneMask active = process_.active_lanes(stop->thread);
    if (active != 0 && !has_lane(active, lane)) lane = std::countr_zero(active);
  }
  // Going forward, the search has not seen the instruction that the wave stands on.
  if (stop || !recording_.is_in_past()) return stop;
  BreakpointTable& breakpoints = parts_.breakpoints;
  std::vector<BreakpointHit> hits =
      breakpoints.confirm(traveller_, breakpoints.test_in_past(traveller_, true));
  if (hits.empty()) return std::nullopt;
  return Stop{Reason::Breakpoint, traveller_, 0, std::move(hits)};
}

Stop Journey::end_of_history(Moment end) {
  Stop stop{.reason = Reason::HistoryEnded, .detail = "No more reverse-execution history."};
  if (heading_ == Heading::Forward) {
    const bool stays_with_wave = plan_ && traveller_.is_wave();
    stop.thread = stays_with_wave ? traveller_ : parts_.home;
    if (!process_.is_alive(stop.thread)) stop.thread = parts_.host;
    stop.detail += "\nThis is the present, and going forward from here runs the program.";
    return stop;
  }
  recording_.go_to(end);
  stop.thread = thread_to_show();
  if (status_.has_forgotten) {
    stop.detail +=
        "\nOlder history was dropped to stay within the limit. See \"set record memory-limit\".";
  }
  for (const auto& [number, breakpoint] : parts_.breakpoints.all()) {
    if (breakpoint.is_enabled && breakpoint.watch && is_beyond_gpu(process_, *breakpoint.watch)) {
      stop.detail += strfmt(
          "\nWatchpoint {} is on the host's own memory, which is not recorded. \"origin\" follows "
          "a copy into it.",
          number);
    }
  }
  return stop;
}

Thread Journey::thread_to_show() {
  if (traveller_.is_wave() && process_.is_alive(traveller_)) return traveller_;
  if (!recording_.is_in_past()) return process_.is_alive(parts_.home) ? parts_.home : parts_.host;
  const auto nearest = recording_.nearest_instruction(recording_.now(), Heading::Forward);
  const bool exists = nearest && process_.gpu().find_wave(nearest->wave.id);
  return exists ? Thread::of_wave(nearest->wave) : parts_.host;
}

Stop Journey::interrupt() {
  recording_.go_to(leg_ && !is_step() ? leg_->search.frontier() : leg_start_);
  return {Reason::Interrupted, thread_to_show(), SIGINT};
}

Stop Journey::give_up(std::string reason) {
  recording_.go_to(leg_start_);
  const Thread thread = process_.is_alive(traveller_) ? traveller_ : parts_.host;
  return {.reason = Reason::StepEnded, .thread = thread, .detail = std::move(reason)};
}

void Journey::tell_progress() {
  const auto report = progress_.report(leg_ ? leg_->search.frontier() : trail_end_);
  if (report) parts_.observer.notice(*report);
}

}  // namespace wavestep::engine
