#include "engine/breakpoints/breakpoint_table.h"

#include <algorithm>

#include "engine/inspect/expression_context.h"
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

const Breakpoint& BreakpointTable::add(Resolver resolver, BreakpointOptions options) {
  Breakpoint fresh{std::move(options), next_number_, std::move(resolver)};
  resolve(fresh);
  check_condition(fresh, fresh.condition);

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
}

void BreakpointTable::set_enabled(int number, bool is_enabled) {
  get(number).is_enabled = is_enabled;
  plant_or_warn();
}

void BreakpointTable::set_condition(int number, std::string condition) {
  Breakpoint& breakpoint = get(number);
  check_condition(breakpoint, condition);
  breakpoint.condition = std::move(condition);
  for (BreakpointLocation& location : breakpoint.locations) location.condition.reset();
}

Breakpoint& BreakpointTable::get(int number) {
  const auto found = breakpoints_.find(number);
  if (found == breakpoints_.end()) fail("No breakpoint number {}.", number);
  return found->second;
}

void BreakpointTable::use_sites(Sites* sites) {
  sites_ = sites;
  if (sites == nullptr) return;
  for (auto& [number, breakpoint] : breakpoints_) breakpoint.hit_count = 0;
}

void BreakpointTable::code_changed() {
  for (auto& [number, breakpoint] : breakpoints_) resolve(breakpoint);
  plant_or_warn();
}

void BreakpointTable::resolve(Breakpoint& breakpoint) {
  breakpoint.locations.clear();
  for (CodeLocation& location : breakpoint.resolver.resolve(surroundings_.program)) {
    breakpoint.locations.push_back({std::move(location)});
  }
}

std::vector<Sites::Site> BreakpointTable::plant() {
  if (sites_ == nullptr) return {};
  std::set<Sites::Site> wanted;
  for (const auto& [number, breakpoint] : breakpoints_) {
    for (const BreakpointLocation& location : breakpoint.locations) {
      if (breakpoint.is_enabled && location.is_loaded()) {
        wanted.insert({location.address(), location.is_on_gpu()});
      }
    }
  }
  return sites_->set_user_sites(wanted);
}

void BreakpointTable::plant_or_warn() {
  for (const Sites::Site& site : plant()) {
    if (unplantable_.insert(site.address).second) {
      observer_.warning(strfmt("Cannot insert a breakpoint at {:#x}.", site.address));
    }
  }
}

void BreakpointTable::check_condition(const Breakpoint& breakpoint, const std::string& condition) {
  if (condition.empty()) return;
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

std::vector<BreakpointHit> BreakpointTable::test(const Thread& thread) {
  std::vector<BreakpointHit> hits;
  for (auto& [number, breakpoint] : breakpoints_) {
    std::optional<BreakpointHit> hit = test(breakpoint, thread);
    if (!hit || use_up_ignore_count(breakpoint)) continue;
    if (breakpoint.kind == Breakpoint::Kind::Print && hit->error.empty()) {
      ++breakpoint.hit_count;
      print(breakpoint, thread, *hit);
    } else {
      hits.push_back(std::move(*hit));
    }
  }
  return hits;
}

std::optional<BreakpointHit> BreakpointTable::test(Breakpoint& breakpoint, const Thread& thread) {
  Process& process = *surroundings_.process;
  const auto location = location_at(breakpoint, process.pc(thread));
  if (!breakpoint.is_enabled || location == breakpoint.locations.end()) return std::nullopt;
  if (breakpoint.thread) {
    const KnownThread* wanted = process.threads().find(*breakpoint.thread);
    if (wanted == nullptr || thread != *wanted) return std::nullopt;
  }

  BreakpointHit hit{.number = breakpoint.number,
                    .lanes = process.active_lanes(thread),
                    .condition = breakpoint.condition,
                    .function = location->site.function};
  // A copy, because a function that the condition calls may load code and so replace `location`.
  std::optional<values::Expression> condition = location->condition;
  for_each_lane(breakpoint.condition.empty() ? 0 : hit.lanes, [&](unsigned lane) {
    try {
      Stack stack(process, thread, lane, hit.function);
      ExpressionContext context(surroundings_, stack, stack.innermost());
      if (!condition) {
        condition = location->condition = values::Expression::parse(breakpoint.condition, context);
      }
      if (!condition->holds(context)) hit.lanes &= ~lane_bit(lane);
    } catch (const Error& error) {
      if (hit.error.empty()) hit.error = error.what();
    }
  });
  return hit.lanes != 0 ? std::optional(std::move(hit)) : std::nullopt;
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

bool BreakpointTable::pass(const std::vector<BreakpointHit>& hits) {
  bool has_any = false;
  for (const BreakpointHit& hit : hits) {
    const auto found = breakpoints_.find(hit.number);
    if (found == breakpoints_.end() || !found->second.is_enabled) continue;
    ++found->second.hit_count;
    has_any = true;
  }
  return has_any;
}

bool BreakpointTable::use_up_ignore_count(Breakpoint& breakpoint) {
  if (breakpoint.ignore_count == 0) return false;
  --breakpoint.ignore_count;
  ++breakpoint.hit_count;
  return true;
}

std::vector<BreakpointHit> BreakpointTable::confirm(const Thread& thread,
                                                    std::vector<BreakpointHit> hits) {
  std::vector<BreakpointHit> confirmed;
  for (BreakpointHit& earlier : hits) {
    const auto found = breakpoints_.find(earlier.number);
    if (found == breakpoints_.end() || !found->second.is_enabled) continue;
    Breakpoint& breakpoint = found->second;
    std::optional<BreakpointHit> hit =
        earlier.condition == breakpoint.condition ? std::move(earlier) : test(breakpoint, thread);
    if (!hit || use_up_ignore_count(breakpoint)) continue;

    ++breakpoint.hit_count;
    hit->kind = breakpoint.kind;
    hit->is_temporary = breakpoint.is_temporary;
    hit->commands = breakpoint.commands;
    if (breakpoint.is_temporary) remove(breakpoint.number);
    confirmed.push_back(std::move(*hit));
  }
  return confirmed;
}

}  // namespace wavestep::engine
