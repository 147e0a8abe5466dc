#include "engine/history/search.h"

#include <algorithm>
#include <ranges>

#include "engine/inspect/accessor.h"
#include "engine/launches/launches.h"

namespace wavestep::engine {
namespace {

using target::Encounter;
using target::Heading;
using target::Period;

bool is_users_wave(Process& process, const Encounter& encounter) {
  return encounter.agent == Encounter::Agent::Wave &&
         !process.dispatch_of(encounter.wave).belongs_to_runtime;
}

/// What has accessed memory, where that is no wave of the user's.
std::string name_of_agent(Process& process, const Encounter& encounter) {
  if (encounter.agent == Encounter::Agent::Host) return "the host, before the GPU next used it";
  if (encounter.agent == Encounter::Agent::Debugger) return "a command of yours";
  const std::optional<HipCall> call =
      encounter.agent == Encounter::Agent::Wave
          ? call_behind(process,
                        target::TransferStop{.dispatch = process.dispatch_of(encounter.wave)})
          : call_behind(process, encounter.transfer);
  return call ? describe_call(process, *call) : "a copy of the runtime's";
}

}  // namespace

Search::Search(Process& process, BreakpointTable& breakpoints, const Thread& host,
               const Scope& scope)
    : process_(process),
      recording_(*process.gpu().recording()),
      breakpoints_(breakpoints),
      host_(host),
      scope_(scope),
      frontier_(scope.from) {}

std::optional<target::WaveId> Search::only() const {
  return scope_.only ? std::optional(scope_.only->wave.id) : std::nullopt;
}

std::optional<Stop> Search::advance() {
  const auto [earliest, latest] = std::minmax(scope_.from, scope_.to);
  Period period = recording_.period_to_search(frontier_, scope_.heading, only()).value_or(Period{});
  period = {std::max(period.begin, earliest), std::min(period.end, latest)};
  if (period.begin >= period.end) {
    frontier_ = scope_.to;
    return std::nullopt;
  }
  recording_.go_to(period.begin);
  breakpoints_.moment_changed();
  return scope_.heading == Heading::Forward ? search_forward(period) : search_backward(period);
}

std::optional<Stop> Search::search_forward(Period period) {
  while (const std::optional<Encounter> encounter =
             recording_.go_to_encounter(period.end, only())) {
    if (encounter->accesses.empty() &&
        (encounter->moment == scope_.from || encounter->moment == scope_.seen)) {
      continue;
    }
    if (Stop stop = judge(*encounter); confirm(stop)) return stop;
  }
  frontier_ = period.end;
  return std::nullopt;
}

std::optional<Stop> Search::search_backward(Period period) {
  std::vector<Candidate> candidates;
  bool has_passed_access = false;
  while (const std::optional<Encounter> encounter =
             recording_.go_to_encounter(period.end, only())) {
    has_passed_access |= !encounter->accesses.empty();
    Stop stop = judge(*encounter);
    if (stop.hits.empty()) continue;
    if (!candidates.empty() && candidates.back().moment == encounter->moment) {
      std::ranges::move(candidates.back().stop.hits, std::back_inserter(stop.hits));
      candidates.pop_back();
    }
    candidates.push_back({encounter->moment, std::move(stop)});
  }
  for (auto& [moment, stop] : std::views::reverse(candidates)) {
    if (!confirm(stop)) continue;
    recording_.go_to(moment);
    return std::move(stop);
  }
  frontier_ = period.begin;
  // A watched pointer may have led elsewhere, and that decides which periods matter before this.
  if (has_passed_access) {
    recording_.go_to(frontier_);
    breakpoints_.moment_changed();
  }
  return std::nullopt;
}

Stop Search::judge(const Encounter& encounter) {
  const bool is_users = is_users_wave(process_, encounter);
  Stop stop{Stop::Reason::Breakpoint, is_users ? Thread::of_wave(encounter.wave) : host_};
  if (encounter.nan) {
    stop.hits = breakpoints_.test_nan(stop.thread, *encounter.nan);
  } else if (encounter.accesses.empty()) {
    stop.hits = breakpoints_.test_in_past(stop.thread, scope_.heading == Heading::Forward);
  } else {
    judge_access(encounter, stop);
  }
  return stop;
}

void Search::judge_access(const Encounter& encounter, Stop& stop) {
  const Thread* const wave = stop.thread.is_wave() ? &stop.thread : nullptr;
  const std::vector<Touch> touches = WatchSites::touches_in(encounter.accesses);
  std::optional<AccessPlace> place;
  if (wave != nullptr) place.emplace(process_, *wave, process_.pc(*wave));
  const std::string name = place ? "" : name_of_agent(process_, encounter);

  const auto pass = [&] { recording_.go_to(next(encounter.moment)); };
  if (scope_.heading == Heading::Backward) {
    stop.hits = breakpoints_.test_access_in_reverse(wave, touches, pass);
  } else {
    breakpoints_.before_access(touches);
    pass();
    stop.hits = breakpoints_.test_access(wave, touches);
  }
  for (const BreakpointHit& hit : stop.hits) {
    hit.watch->accessor = place ? place->describe(hit.lanes) : name;
  }
  // The wave will go on past a breakpoint on its next instruction, so that is hit now.
  if (scope_.heading == Heading::Forward && wave != nullptr && !stop.hits.empty()) {
    std::ranges::move(breakpoints_.test_in_past(*wave, true), std::back_inserter(stop.hits));
  }
}

bool Search::confirm(Stop& stop) {
  stop.hits = breakpoints_.confirm(stop.thread, std::move(stop.hits));
  return !stop.hits.empty();
}

}  // namespace wavestep::engine
