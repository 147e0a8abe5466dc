// The part of Dispatcher that deals with watched memory.

#include <algorithm>
#include <utility>

#include "vgpu/device/dispatcher.h"

namespace wavestep::vgpu {

void Dispatcher::set_watches(const std::vector<Watch>& watches) {
  global_watches_.clear();
  owned_watches_.clear();
  for (const Watch& watch : watches) {
    (watch.space == AddressSpace::Global ? global_watches_ : owned_watches_).push_back(watch);
  }
  end_orphaned_watches();
  place_watches();
}

void Dispatcher::place_watches() {
  std::vector<Watch> watches = owned_watches_;
  const std::vector<Mapping> registered = machine_.memory.registered();
  for (const Watch& watch : global_watches_) {
    watches.push_back(watch);
    add_registered_watches(watches, watch, registered);
  }
  supervision_.watches.reset();
  if (!watches.empty()) supervision_.watches.emplace(watches);
}

// No id is used twice, so what is left of these in the set can do no harm.
void Dispatcher::end_orphaned_watches() {
  std::erase_if(owned_watches_, [&](const Watch& watch) {
    if (watch.space == AddressSpace::Local ? find_workgroup(watch.owner) != nullptr
                                           : find_wave(watch.owner).has_value()) {
      return false;
    }
    if (listener_.on_events && std::ranges::count(watch_events_.ended, watch.id) == 0) {
      watch_events_.ended.push_back(watch.id);
      listener_.on_events();
    }
    return true;
  });
}

void Dispatcher::report_transfer(Queue& queue, std::vector<WatchHit> hits) {
  queue.awaits_debugger = true;
  watch_events_.transfers.push_back({queue.id, std::move(hits)});
  listener_.on_events();
}

WatchEvents Dispatcher::take_watch_events() {
  WatchEvents events = std::exchange(watch_events_, {});
  std::erase_if(events.transfers, [&](WatchEvents::Transfer& transfer) {
    const auto queue = std::ranges::find(queues_, transfer.queue, &Queue::id);
    if (queue != queues_.end() && queue->dispatch) transfer.dispatch = &*queue->dispatch;
    return queue == queues_.end();
  });
  return events;
}

void Dispatcher::resume_queue(uint64_t id) {
  const auto queue = std::ranges::find(queues_, id, &Queue::id);
  if (queue == queues_.end() || !std::exchange(queue->awaits_debugger, false)) return;
  if (queue->dispatch) finish_dispatch(*queue);
  machine_.gate.doorbell().ring();
}

}  // namespace wavestep::vgpu
