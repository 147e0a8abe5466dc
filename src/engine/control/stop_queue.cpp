#include "engine/control/stop_queue.h"

#include <algorithm>

namespace wavestep::engine {

bool PendingStop::is_plain_hit() const {
  return reason == Reason::Breakpoint && touches.empty() &&
         std::ranges::none_of(hits, &BreakpointHit::is_event);
}

void StopQueue::insert(Position before, PendingStop stop) {
  const auto position = order_.insert(before, std::move(stop));
  if (!position->paused_queue) by_thread_[position->thread] = position;
}

PendingStop StopQueue::take(Position position) {
  if (!position->paused_queue) by_thread_.erase(position->thread);
  PendingStop stop = std::move(*position);
  order_.erase(position);
  return stop;
}

bool StopQueue::has(const Thread& thread) const { return by_thread_.contains(thread); }

std::optional<PendingStop> StopQueue::take_first(const Predicate& is_wanted) {
  const auto found = is_wanted ? std::ranges::find_if(order_, is_wanted) : order_.begin();
  return found != order_.end() ? std::optional(take(found)) : std::nullopt;
}

std::optional<PendingStop> StopQueue::take_of(const Thread& thread) {
  const auto found = by_thread_.find(thread);
  return found != by_thread_.end() ? std::optional(take(found->second)) : std::nullopt;
}

std::optional<PendingStop> StopQueue::take_host_signal() {
  for (const auto& [thread, position] : by_thread_) {
    if (thread.is_wave()) break;
    if (position->reason == Stop::Reason::Signal) return take(position);
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
