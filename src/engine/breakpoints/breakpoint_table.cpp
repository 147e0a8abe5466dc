#include "engine/breakpoints/breakpoint_table.h"

#include <algorithm>

#include "engine/inspect/expression_context.h"
#include "engine/provenance/made_nan.h"
#include "support/error.h"
#include "values/print.h"

namespace wavestep::engine {
namespace {

auto location_at(Breakpoint& breakpoint, uint64_t pc) {
  return std::ranges::find_if(breakpoint.locations, [&](const BreakpointLocation& location) {
    return location.is_loaded() && location.address() == pc;
  });
}

}  // namespace

const Breakpoint& BreakpointTable::add(std::optional<Resolver> resolver,
                                       BreakpointOptions options) {
  Breakpoint fresh{std::move(options), next_number_, std::move(resolver)};
  resolve(fresh);
  check_condition(fresh, fresh.condition);
  if (fresh.kind == Breakpoint::Kind::CatchLaunch && surroundings_.process != nullptr) {
    for (const target::Dispatch& launched : surroundings_.process->gpu().dispatches()) {
      fresh.dispatches_served.insert(launched.id);
    }
  }

  const Breakpoint& added = breakpoints_.emplace(next_number_, std::move(fresh)).first->second;
  for (const Sites::Site& site : plant()) {
    if (added.locations.size() == 1 && added.locations[0].address() == site.address) {
      remove(next_number_);
      fail_to_access({site.address});
    }
  }
  ++next_number_;
  return added;
}

void BreakpointTable::remove(int number) {
  breakpoints_.erase(get(number).number);
  plant();
  arm();
}

void BreakpointTable::set_enabled(int number, bool is_enabled) {
  Breakpoint& breakpoint = get(number);
  if (breakpoint.watch && !breakpoint.is_enabled) breakpoint.watch->resample();
  breakpoint.is_enabled = is_enabled;
  plant_or_warn();
  arm();
}

void BreakpointTable::set_condition(int number, std::string condition, const View& view) {
  Breakpoint& breakpoint = get(number);
  if (breakpoint.watch) {
    breakpoint.watch->set_condition(condition, view);
  } else {
    check_condition(breakpoint, condition);
  }
  breakpoint.condition = std::move(condition);
  resolve(breakpoint);
  plant();
}

Breakpoint& BreakpointTable::get(int number) {
  const auto found = breakpoints_.find(number);
  if (found == breakpoints_.end()) fail("No breakpoint number {}.", number);
  return found->second;
}

void BreakpointTable::process_started(Sites& sites, WatchSites& watch_sites) {
  sites_ = &sites;
  watch_sites_ = &watch_sites;
  writes_seen_ = 0;
  for (auto& [number, breakpoint] : breakpoints_) breakpoint.hit_count = 0;
}

void BreakpointTable::process_ended() {
  sites_ = nullptr;
  watch_sites_ = nullptr;
  process_replaced();
}

void BreakpointTable::code_changed() {
  for (auto& [number, breakpoint] : breakpoints_) resolve(breakpoint);
  plant_or_warn();
  for (auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.watch) breakpoint.watch->follow_code();
  }
  arm();
}

void BreakpointTable::resolve(Breakpoint& breakpoint) {
  if (breakpoint.watch) {
    breakpoint.resolver.reset();
    if (const std::optional<uint64_t> address = breakpoint.watch->return_address()) {
      breakpoint.resolver.emplace(address_spec(surroundings_.program, *address));
    }
  }
  breakpoint.locations.clear();
  if (!breakpoint.resolver) return;
  for (CodeLocation& location : breakpoint.resolver->resolve(surroundings_.program)) {
    breakpoint.locations.push_back({std::move(location)});
  }
}

void BreakpointTable::check_condition(const Breakpoint& breakpoint, const std::string& condition) {
  if (condition.empty() || !breakpoint.stops_at_locations()) return;
  for (const BreakpointLocation& location : breakpoint.locations) {
    try {
      ExpressionContext context(surroundings_, location.image.get(), location.site);
      values::Expression::parse(condition, context).type(context);
      return;
    } catch (const Error&) {
      if (&location == &breakpoint.locations.back()) throw;
    }
  }
}

bool BreakpointTable::is_for(const Breakpoint& breakpoint, const Thread* thread) const {
  if (!breakpoint.is_enabled) return false;
  if (thread == nullptr) return !breakpoint.thread;
  if (breakpoint.dispatches_served.contains(thread->wave.dispatch)) return false;
  if (!breakpoint.thread) return true;
  const KnownThread* wanted = surroundings_.process->threads().find(*breakpoint.thread);
  return wanted != nullptr && *thread == *wanted;
}

std::vector<BreakpointHit> BreakpointTable::test(const Thread& thread) {
  std::vector<BreakpointHit> hits;
  for (auto& [number, breakpoint] : breakpoints_) {
    std::optional<BreakpointHit> hit = test(breakpoint, thread);
    if (!hit) continue;
    const bool prints = breakpoint.kind == Breakpoint::Kind::Print && hit->error.empty();
    if (hit->watch || (!prints && breakpoint.ignore_count == 0)) {
      hits.push_back(std::move(*hit));
    } else if (count(breakpoint, thread)) {
      print(breakpoint, thread, *hit);
    }
  }
  test_deferred_access(thread, hits);
  test_hip_return(thread, hits);
  return hits;
}

std::optional<BreakpointHit> BreakpointTable::test(Breakpoint& breakpoint, const Thread& thread) {
  Process& process = *surroundings_.process;
  if (breakpoint.watch && breakpoint.is_enabled) return test_watch_on_arrival(breakpoint, thread);
  const auto location = location_at(breakpoint, process.pc(thread));
  if (location == breakpoint.locations.end() || !is_for(breakpoint, &thread)) return std::nullopt;
  if (breakpoint.kind == Breakpoint::Kind::CatchHipError) {
    if (hip_calls_.enter(process, thread, location->site.symbol->linkage_name)) plant();
    return std::nullopt;
  }
  if (thread.is_wave() && rules_out_dispatch(breakpoint, *location, thread)) return std::nullopt;

  BreakpointHit hit{.number = breakpoint.number,
                    .lanes = process.active_lanes(thread),
                    .function = location->site.function};
  // A copy, because a function that the condition calls may load code and so replace `location`.
  std::optional<values::Expression> parsed = location->condition;
  test_condition(breakpoint, thread, hit, parsed);
  if (const auto same = location_at(breakpoint, process.pc(thread));
      same != breakpoint.locations.end()) {
    same->condition = std::move(parsed);
  }
  return hit.lanes != 0 ? std::optional(std::move(hit)) : std::nullopt;
}

/// Takes out of `hit` the lanes for which the condition is false.
void BreakpointTable::test_condition(Breakpoint& breakpoint, const Thread& thread,
                                     BreakpointHit& hit,
                                     std::optional<values::Expression>& parsed) {
  hit.condition = breakpoint.condition;
  const bool is_nan = breakpoint.kind == Breakpoint::Kind::CatchNan;
  for_each_lane(hit.condition.empty() ? 0 : hit.lanes, [&](unsigned lane) {
    try {
      Stack stack(*surroundings_.process, thread, lane, hit.function);
      ExpressionContext context(surroundings_, stack,
                                hit.failure || is_nan ? users_frame(stack) : stack.innermost());
      if (hit.failure) set_hiperr(*hit.failure, context);
      if (!parsed) parsed = values::Expression::parse(hit.condition, context);
      if (!parsed->holds(context)) hit.lanes &= ~lane_bit(lane);
    } catch (const Error& error) {
      if (hit.error.empty()) hit.error = error.what();
    }
  });
}

std::vector<BreakpointHit> BreakpointTable::test_catchpoints(const Thread& thread,
                                                             Breakpoint::Kind kind,
                                                             const BreakpointHit& event) {
  std::vector<BreakpointHit> hits;
  for (auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.kind != kind || !is_for(breakpoint, &thread)) continue;
    BreakpointHit hit = event;
    hit.number = number;
    if (hit.lanes == 0) hit.lanes = lane_bit(0);
    std::optional<values::Expression> parsed;
    test_condition(breakpoint, thread, hit, parsed);
    if (hit.lanes != 0) hits.push_back(std::move(hit));
  }
  return hits;
}

std::vector<BreakpointHit> BreakpointTable::test_process_event(const Thread& thread,
                                                               Breakpoint::Kind kind,
                                                               std::string description) {
  return test_catchpoints(thread, kind, {.process_event = std::move(description)});
}

std::vector<BreakpointHit> BreakpointTable::test_nan(const Thread& wave,
                                                     const findings::MadeNan& nan) {
  const LaneMask lanes = lanes_that_matter(surroundings_.program, nan);
  if (lanes == 0) return {};
  std::vector<BreakpointHit> hits =
      test_catchpoints(wave, Breakpoint::Kind::CatchNan, {.lanes = lanes});
  for (BreakpointHit& hit : hits)
    hit.process_event = describe_nan(surroundings_.program, nan, std::countr_zero(hit.lanes));
  return hits;
}

bool BreakpointTable::catches_nans() const {
  return std::ranges::any_of(breakpoints_, [](const auto& entry) {
    return entry.second.kind == Breakpoint::Kind::CatchNan && entry.second.is_enabled;
  });
}

void BreakpointTable::test_hip_return(const Thread& thread, std::vector<BreakpointHit>& hits) {
  Process& process = *surroundings_.process;
  if (!hip_calls_.is_returning(process, thread)) return;
  const std::optional<HipFailure> failure = hip_calls_.leave(process, thread);
  plant();
  if (!failure) return;
  for (BreakpointHit& hit :
       test_catchpoints(thread, Breakpoint::Kind::CatchHipError, {.failure = failure})) {
    describe_failure(*hit.failure, View(surroundings_, {thread}).context());
    hits.push_back(std::move(hit));
  }
}

void BreakpointTable::print(const Breakpoint& breakpoint, const Thread& thread,
                            const BreakpointHit& hit) {
  try {
    for_each_lane(hit.lanes, [&](unsigned lane) {
      Stack stack(*surroundings_.process, thread, lane, hit.function);
      ExpressionContext context(surroundings_, stack, stack.innermost());
      observer_.output(values::format_printf(breakpoint.print_arguments, context));
    });
  } catch (const Error& error) {
    observer_.warning(strfmt("dprintf {}: {}", breakpoint.number, error.what()));
  }
}

bool BreakpointTable::still_wants(const Thread& thread,
                                  const std::vector<BreakpointHit>& hits) const {
  return std::ranges::any_of(hits, [&](const BreakpointHit& hit) {
    const auto found = breakpoints_.find(hit.number);
    return found != breakpoints_.end() && is_for(found->second, &thread);
  });
}

bool BreakpointTable::pass(const Thread& thread, const std::vector<BreakpointHit>& hits) {
  bool has_any = false;
  for (const BreakpointHit& hit : hits) {
    const auto found = breakpoints_.find(hit.number);
    if (found == breakpoints_.end() || !is_for(found->second, &thread)) continue;
    count(found->second, thread);
    has_any = true;
  }
  return has_any;
}

bool BreakpointTable::count(Breakpoint& breakpoint, const Thread& thread) {
  ++breakpoint.hit_count;
  if (breakpoint.is_once_per_dispatch && thread.is_wave()) {
    pass_dispatch(breakpoint.dispatches_served, thread.wave.dispatch);
  }
  if (breakpoint.ignore_count == 0) return true;
  --breakpoint.ignore_count;
  return false;
}

std::vector<BreakpointHit> BreakpointTable::confirm(const Thread& thread,
                                                    std::vector<BreakpointHit> hits) {
  std::vector<BreakpointHit> confirmed;
  for (BreakpointHit& earlier : hits) {
    const auto found = breakpoints_.find(earlier.number);
    if (found == breakpoints_.end()) continue;
    Breakpoint& breakpoint = found->second;
    const bool has_left_scope = earlier.watch && earlier.watch->has_left_scope;
    if (!has_left_scope && !is_for(breakpoint, &thread)) continue;
    std::optional<BreakpointHit> hit =
        earlier.is_event() || earlier.condition == breakpoint.condition ? std::move(earlier)
                                                                        : test(breakpoint, thread);
    if (!hit || (!has_left_scope && !count(breakpoint, thread))) continue;

    hit->options = breakpoint;
    if (!has_left_scope) hit->commands = breakpoint.commands;
    if (breakpoint.is_temporary || has_left_scope) remove(breakpoint.number);
    confirmed.push_back(std::move(*hit));
  }
  return confirmed;
}

}  // namespace wavestep::engine
