// The part of BreakpointTable that keeps the process's trap sites in step with it.

#include <algorithm>
#include <iterator>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/conditions/compiler.h"
#include "engine/inspect/expression_context.h"
#include "support/error.h"
#include "support/format.h"
#include "target/checks.h"

namespace wavestep::engine {

std::vector<Sites::Site> BreakpointTable::plant() {
  if (sites_ == nullptr) return {};
  std::set<Sites::Site> wanted;
  target::HitFilters::BySite filters;
  for (auto& [number, breakpoint] : breakpoints_) {
    for (BreakpointLocation& location : breakpoint.locations) {
      if (!breakpoint.is_enabled || !location.is_loaded()) continue;
      wanted.insert({location.address(), location.is_on_gpu()});
      if (location.is_on_gpu())
        filters[location.address()].push_back(filter_for(breakpoint, location));
    }
  }
  if (target::Checks* checks = surroundings_.process->gpu().checks())
    checks->catch_nans(catches_nans());
  for (const uint64_t address : hip_calls_.return_addresses()) wanted.insert({address});
  for (const auto& [thread, access] : deferred_) wanted.insert({access.return_address});
  return sites_->set_user_sites(wanted, std::move(filters));
}

void BreakpointTable::plant_or_warn() {
  for (const Sites::Site& site : plant()) {
    if (unplantable_.insert(site.address).second) {
      observer_.warning(strfmt("Cannot insert a breakpoint at {:#x}.", site.address));
    }
  }
}

target::HitFilter BreakpointTable::filter_for(const Breakpoint& breakpoint,
                                              BreakpointLocation& location) {
  // A watchpoint's location is where its frame returns to, which only its owner can do.
  if (breakpoint.watch) return {.only_wave = breakpoint.watch->owner().wave.id};

  if (!location.filter && !breakpoint.condition.empty()) {
    location.filter =
        compile_filter(surroundings_, *location.image, location.site, breakpoint.condition);
  }
  target::HitFilter filter = location.filter.value_or(target::HitFilter());
  if (breakpoint.thread) {
    const KnownThread* wanted = surroundings_.process->threads().find(*breakpoint.thread);
    if (wanted != nullptr) filter.only_wave = wanted->wave.id;
  }
  std::ranges::set_union(breakpoint.dispatches_served, location.dispatches_ruled_out,
                         std::back_inserter(filter.passed_dispatches));
  return filter;
}

void BreakpointTable::pass_dispatch(std::set<target::DispatchId>& passed,
                                    target::DispatchId dispatch) {
  target::Gpu& gpu = surroundings_.process->gpu();
  std::erase_if(passed, [&](target::DispatchId earlier) { return !gpu.find_dispatch(earlier); });
  if (passed.insert(dispatch).second) plant();
}

bool BreakpointTable::rules_out_dispatch(const Breakpoint& breakpoint, BreakpointLocation& location,
                                         const Thread& wave) {
  if (breakpoint.condition.empty()) return false;
  if (location.dispatches_ruled_out.contains(wave.wave.dispatch)) return true;
  try {
    Stack stack(*surroundings_.process, wave, 0, location.site.function);
    ExpressionContext context(surroundings_, stack, stack.innermost());
    if (!location.condition)
      location.condition = values::Expression::parse(breakpoint.condition, context);
    if (!fails_for_dispatch(*location.condition, context)) return false;
  } catch (const Error&) {
    return false;  // The test of each lane will say what is wrong.
  }
  pass_dispatch(location.dispatches_ruled_out, wave.wave.dispatch);
  return true;
}

}  // namespace wavestep::engine
