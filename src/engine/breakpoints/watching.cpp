// The part of BreakpointTable that deals with watchpoints.

#include "engine/breakpoints/breakpoint_table.h"
#include "support/error.h"

namespace wavestep::engine {

using Kind = BreakpointOptions::Kind;

bool is_worth_reporting(Kind kind, const Touch& touch, bool has_changed) {
  if (kind == Kind::Watch) return has_changed;
  if (kind == Kind::ReadWatch) return touch.reads || (touch.reads_or_writes && !has_changed);
  return has_changed || touch.reads || touch.writes || touch.reads_or_writes;
}

std::string doubt_about(const BreakpointHit& hit, const std::vector<Touch>& touches) {
  const auto touch = std::ranges::find(touches, hit.number, &Touch::watchpoint);
  const bool is_proven = touch->is_certain || hit.watch->before != hit.watch->after;
  return is_proven ? "" : " (or only memory close to it was: the GPU does not say)";
}

const Breakpoint& BreakpointTable::add(Watchpoint watch, BreakpointOptions options,
                                       const View& view) {
  if (watch.needs_every_step() && options.kind != Kind::Watch) {
    fail("Expression cannot be implemented with read/access watchpoint.");
  }
  watch.set_condition(options.condition, view);
  const int number = next_number_++;
  Breakpoint& added = breakpoints_[number] = {std::move(options), number};
  added.watch = std::move(watch);
  resolve(added);
  plant_or_warn();
  arm();
  return added;
}

void BreakpointTable::arm() {
  if (watch_sites_ == nullptr) return;
  std::vector<WatchSites::Wanted> wanted;
  for (const auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.watch && breakpoint.is_enabled) {
      wanted.push_back({number, &*breakpoint.watch, breakpoint.kind != Kind::Watch});
    }
  }
  for (const auto& [number, gap] : watch_sites_->set(wanted)) {
    if (std::exchange(watch_gaps_[number], gap) != gap) {
      observer_.warning(strfmt("Watchpoint {}: {}", number, gap));
    }
  }
}

void BreakpointTable::resample_all() {
  std::set<int> awaiting_report;
  for (const auto& [thread, access] : deferred_) {
    for (const Touch& touch : access.touches) awaiting_report.insert(touch.watchpoint);
  }
  for (auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.watch && !awaiting_report.contains(number)) breakpoint.watch->resample();
  }
  arm();
}

void BreakpointTable::before_resume() {
  Process& process = *surroundings_.process;
  if (std::exchange(writes_seen_, process.writes()) == process.writes()) return;
  for (auto& [number, breakpoint] : breakpoints_) {
    std::optional<Watchpoint>& watch = breakpoint.watch;
    if (watch && watch->needs_every_step() && process.is_halted(watch->owner())) {
      watch->read_registers();
    }
  }
  resample_all();
}

void BreakpointTable::before_access(const std::vector<Touch>& touches) {
  for (const Touch& touch : touches) {
    const auto found = breakpoints_.find(touch.watchpoint);
    if (found != breakpoints_.end()) found->second.watch->resample();
  }
}

std::vector<BreakpointHit> BreakpointTable::test_access(const Thread* thread,
                                                        const std::vector<Touch>& touches) {
  std::vector<BreakpointHit> hits;
  for (const Touch& touch : touches) {
    const auto found = breakpoints_.find(touch.watchpoint);
    if (found == breakpoints_.end() || !found->second.is_enabled) continue;
    if (auto hit = test_watch(found->second, thread, touch)) hits.push_back(std::move(*hit));
  }
  std::ranges::sort(hits, {}, &BreakpointHit::number);
  arm();  // A pointer or an index may have changed.
  return hits;
}

std::optional<BreakpointHit> BreakpointTable::test_watch(Breakpoint& breakpoint,
                                                         const Thread* thread, const Touch& touch) {
  Watchpoint& watch = *breakpoint.watch;
  BreakpointHit hit{.number = breakpoint.number, .lanes = touch.lanes};
  // An exception or a longjmp passes the frame's return address by.
  if (thread != nullptr && *thread == watch.owner() && watch.has_left_frame()) {
    hit.watch = std::make_shared<WatchReport>(WatchReport{.has_left_scope = true});
    return hit;
  }

  Sample before = watch.resample();
  const bool has_changed = before != watch.sample();
  const auto pass = [&] {
    if (touch.has_successor) watch.restore(std::move(before));
    return std::nullopt;
  };
  if (!is_worth_reporting(breakpoint.kind, touch, has_changed) || !is_for(breakpoint, thread)) {
    return pass();
  }
  if (!test_watch_condition(breakpoint, thread, hit)) return pass();
  const bool is_read = breakpoint.kind == Kind::ReadWatch || (!has_changed && !touch.writes);
  hit.watch =
      std::make_shared<WatchReport>(WatchReport{std::move(before), watch.sample(), is_read});
  return hit;
}

bool BreakpointTable::test_watch_condition(Breakpoint& breakpoint, const Thread* thread,
                                           BreakpointHit& hit) {
  if (breakpoint.condition.empty()) return true;
  Watchpoint& watch = *breakpoint.watch;
  const auto holds_for = [&](unsigned lane) {
    try {
      if (thread == nullptr) return watch.condition_holds(nullptr);
      KnownThread accessor{*thread};
      accessor.lane = lane;
      return watch.condition_holds(&View(surroundings_, accessor).context());
    } catch (const Error& error) {
      hit.error = error.what();
      return true;
    }
  };
  LaneMask lanes = 0;
  for_each_lane(std::max<LaneMask>(hit.lanes, 1),
                [&](unsigned lane) { lanes |= holds_for(lane) ? lane_bit(lane) : 0; });
  hit.lanes &= lanes;
  return lanes != 0;
}

std::optional<BreakpointHit> BreakpointTable::test_watch_on_arrival(Breakpoint& breakpoint,
                                                                    const Thread& thread) {
  Watchpoint& watch = *breakpoint.watch;
  if (thread != watch.owner()) return std::nullopt;
  const bool has_left = watch.has_left_frame();
  if (has_left && watch.survive_frame()) {
    resolve(breakpoint);
    plant();
    arm();
    return std::nullopt;
  }
  if (!has_left && !watch.needs_every_step()) return std::nullopt;
  if (!has_left) watch.read_registers();
  std::optional<BreakpointHit> hit = test_watch(breakpoint, &thread, {breakpoint.number});
  arm();
  return hit;
}

void BreakpointTable::defer_access(pid_t thread, uint64_t return_address, std::string call,
                                   const std::vector<Touch>& touches) {
  const auto [entry, is_new] =
      deferred_.try_emplace(thread, DeferredAccess{return_address, std::move(call)});
  for (const Touch& touch : touches) WatchSites::merge(entry->second.touches, touch);
  if (is_new) plant();
}

void BreakpointTable::test_deferred_access(const Thread& thread, std::vector<BreakpointHit>& hits) {
  const auto found = deferred_.find(thread.host_id);
  if (found == deferred_.end() ||
      found->second.return_address != surroundings_.process->pc(thread)) {
    return;
  }
  const DeferredAccess access = std::move(deferred_.extract(found).mapped());
  plant();
  for (BreakpointHit& hit : test_access(&thread, access.touches)) {
    hit.watch->accessor = access.call + doubt_about(hit, access.touches);
    hits.push_back(std::move(hit));
  }
}

template <class Survives>
void BreakpointTable::drop_watchpoints_unless(Survives survives) {
  for (auto next = breakpoints_.begin(); next != breakpoints_.end();) {
    auto& [number, breakpoint] = *next++;
    if (!breakpoint.watch) continue;
    if (survives(*breakpoint.watch)) {
      resolve(breakpoint);
      continue;
    }
    observer_.notice(
        strfmt("Watchpoint {} deleted because the program has left the block in", number));
    observer_.notice("which its expression is valid.");
    breakpoints_.erase(int{number});
  }
}

void BreakpointTable::owners_ended() {
  drop_watchpoints_unless([](Watchpoint& watch) { return watch.survive_owner(); });
  plant();
  arm();
}

// Nothing is planted until `code_changed` has found the places in the new program.
void BreakpointTable::process_replaced() {
  hip_calls_ = {};
  deferred_.clear();
  if (watch_sites_ != nullptr) watch_sites_->forget();
  for (auto& [number, breakpoint] : breakpoints_) breakpoint.dispatches_served.clear();
  drop_watchpoints_unless([](Watchpoint& watch) { return watch.survive_process(); });
}

std::vector<Thread> BreakpointTable::single_stepped_threads() const {
  std::vector<Thread> threads;
  for (const auto& [number, breakpoint] : breakpoints_) {
    if (breakpoint.watch && breakpoint.is_enabled && breakpoint.watch->needs_every_step()) {
      threads.push_back(breakpoint.watch->owner());
    }
  }
  return threads;
}

}  // namespace wavestep::engine
