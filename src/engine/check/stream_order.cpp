#include "engine/check/stream_order.h"

#include <algorithm>

namespace wavestep::engine {
namespace {

using wire::Ordering;
using Entry = std::pair<uint64_t, uint64_t>;

constexpr uint64_t kNullStream = 0;

/// A real stream is a pointer, which is even.
uint64_t stream_of(const Ordering& entry) {
  if (entry.stream == Ordering::kStreamPerThread)
    return 2 * static_cast<uint64_t>(entry.thread) + 1;
  return entry.stream == Ordering::kLegacyStream ? kNullStream : entry.stream;
}

}  // namespace

bool StreamClock::has_reached(uint64_t stream, uint64_t number) const {
  const auto found = std::ranges::lower_bound(above_, stream, {}, &Entry::first);
  return number <= (found != above_.end() && found->first == stream ? found->second : floor_);
}

void StreamClock::reach(uint64_t stream, uint64_t number) {
  if (number <= floor_) return;
  auto found = std::ranges::lower_bound(above_, stream, {}, &Entry::first);
  if (found == above_.end() || found->first != stream) found = above_.insert(found, {stream, 0});
  found->second = std::max(found->second, number);
}

void StreamClock::reach_all(uint64_t number) {
  if (number <= floor_) return;
  floor_ = number;
  std::erase_if(above_, [&](const Entry& entry) { return entry.second <= floor_; });
}

void StreamClock::join(const StreamClock& other) {
  reach_all(other.floor_);
  for (const auto& [stream, number] : other.above_) reach(stream, number);
}

void StreamOrder::Progress::join(const Progress& other) {
  clock.join(other.clock);
  gate = std::max(gate, other.gate);
}

void StreamOrder::add(const Ordering& entry, const IsPinned& is_pinned) {
  if (entry.number != last_number_ + 1) {
    host_.reach_all(entry.number - 1);
    streams_.clear();
    events_.clear();
  }
  last_number_ = entry.number;
  const uint64_t stream = stream_of(entry);
  const auto is_pageable = [&](uint64_t address) { return address != 0 && !is_pinned(address); };

  using enum wire::OrderingKind;
  switch (entry.kind) {
    case Submit:
    case SubmitAnywhere: return submit(stream, entry.kind == SubmitAnywhere);
    case RecordEvent: events_[entry.event] = advance(stream); return;
    case WaitForEvent: return advance(stream).join(progress_of_event(entry.event));
    case CallHost:
      finish(stream);
      advance(stream).gate = Gate::Host;
      return;
    case WaitForAny: advance(stream).gate = Gate::Anything; return;
    case StreamIsDone: return finish(stream);
    case EventIsDone: return tell_host(progress_of_event(entry.event));
    case AllIsDone:
      for (auto& [handle, each] : streams_) each.progress = {};
      return host_.reach_all(entry.number);
    case CopyReturned:
      if (std::ranges::any_of(entry.addresses, is_pageable)) finish(stream);
      return;
    case CreateEvent: events_[entry.event] = {}; return;
    case DestroyEvent: events_.erase(entry.event); return;
    case CreateStream:
    case CreateNonBlockingStream: streams_[stream].is_blocking = entry.kind == CreateStream; return;
    case DestroyStream:
      finish(stream);
      streams_.erase(stream);
      return;
    default: return;
  }
}

StreamOrder::Progress& StreamOrder::advance(uint64_t stream) {
  Stream& own = streams_[stream];
  own.progress.clock.join(host_);
  if (stream == kNullStream) {
    for (const auto& [handle, other] : streams_) {
      if (other.is_blocking && handle != stream) own.progress.join(other.progress);
    }
  } else if (own.is_blocking) {
    own.progress.join(streams_[kNullStream].progress);
  }
  return own.progress;
}

void StreamOrder::submit(uint64_t stream, bool anywhere) {
  constexpr size_t kRemembered = decltype(wire::HipLog::calls)::kCapacity;
  if (anywhere) host_.reach_all(last_number_);
  Progress& progress = advance(stream);
  if (anywhere) progress.gate = Gate::Anything;
  progress.clock.reach(stream, last_number_);
  submitted_[last_number_] = {stream, progress};
  if (submitted_.size() > kRemembered) submitted_.erase(submitted_.begin());
}

StreamOrder::Progress StreamOrder::progress_of_event(uint64_t event) const {
  const auto found = events_.find(event);
  return found != events_.end() ? found->second : Progress{.gate = Gate::Anything};
}

void StreamOrder::tell_host(const Progress& done) {
  host_.join(done.clock);
  if (done.gate == Gate::Anything) host_.reach_all(last_number_);
}

void StreamOrder::finish(uint64_t stream) {
  Progress& progress = advance(stream);
  tell_host(progress);
  progress.gate = Gate::None;
}

std::optional<StreamPosition> StreamOrder::position_of(uint64_t submission) const {
  const auto found = submitted_.find(submission);
  if (found == submitted_.end()) return std::nullopt;
  const auto& [stream, progress] = found->second;
  StreamPosition position{stream, submission, progress.clock};
  // The gate has opened, for all we know because of anything that has happened by now.
  if (progress.gate == Gate::Host) position.past.join(host_);
  if (progress.gate == Gate::Anything) position.past.reach_all(last_number_);
  return position;
}

}  // namespace wavestep::engine
