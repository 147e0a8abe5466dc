// The part of BreakpointTable that deals with the GPU's past.

#include <algorithm>
#include <utility>

#include "engine/breakpoints/breakpoint_table.h"

namespace wavestep::engine {

void BreakpointTable::leave_present() {
  for (auto& [number, breakpoint] : breakpoints_) {
    served_in_present_[number] = std::exchange(breakpoint.dispatches_served, {});
  }
  plant();
}

void BreakpointTable::return_to_present() {
  for (auto& [number, breakpoint] : breakpoints_) {
    breakpoint.dispatches_served = std::move(served_in_present_[number]);
  }
  served_in_present_.clear();
  plant();
}

void BreakpointTable::moment_changed() {
  for (auto& [number, breakpoint] : breakpoints_) {
    std::optional<Watchpoint>& watch = breakpoint.watch;
    if (watch && watch->needs_every_step() && surroundings_.process->is_halted(watch->owner())) {
      watch->read_registers();
    }
  }
  resample_all();
}

std::vector<BreakpointHit> BreakpointTable::test_in_past(const Thread& wave,
                                                         bool is_going_forward) {
  std::vector<BreakpointHit> hits;
  for (auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.kind == Breakpoint::Kind::Print || (breakpoint.watch && !is_going_forward)) {
      continue;
    }
    if (std::optional<BreakpointHit> hit = test(breakpoint, wave)) hits.push_back(std::move(*hit));
  }
  return hits;
}

std::vector<BreakpointHit> BreakpointTable::test_access_in_reverse(
    const Thread* thread, const std::vector<Touch>& touches, const std::function<void()>& pass) {
  std::vector<std::pair<const Touch*, BreakpointHit>> wanted;
  for (const Touch& touch : touches) {
    const auto found = breakpoints_.find(touch.watchpoint);
    if (found == breakpoints_.end() || !found->second.watch->is_in_scope()) continue;
    Breakpoint& breakpoint = found->second;
    breakpoint.watch->resample();
    BreakpointHit hit{.number = breakpoint.number, .lanes = touch.lanes};
    if (!is_for(breakpoint, thread) || !test_watch_condition(breakpoint, thread, hit)) continue;
    hit.watch = std::make_shared<WatchReport>(WatchReport{.after = breakpoint.watch->sample()});
    wanted.emplace_back(&touch, std::move(hit));
  }

  pass();
  before_access(touches);
  std::vector<BreakpointHit> hits;
  for (auto& [touch, hit] : wanted) {
    const Breakpoint& breakpoint = breakpoints_.at(hit.number);
    WatchReport& report = *hit.watch;
    report.before = breakpoint.watch->sample();
    const bool has_changed = report.before != report.after;
    // Whoever goes back to a place wants its last writer, even one that wrote what was there.
    const bool is_news = has_changed || (touch->writes && breakpoint.watch->is_pinned());
    if (!is_worth_reporting(breakpoint.kind, *touch, is_news)) continue;
    report.is_read = breakpoint.kind == Breakpoint::Kind::ReadWatch || (!is_news && !touch->writes);
    hits.push_back(std::move(hit));
  }
  std::ranges::sort(hits, {}, &BreakpointHit::number);
  arm();  // A pointer or an index may have changed.
  return hits;
}

}  // namespace wavestep::engine
