#pragma once

#include <functional>
#include <list>
#include <map>

#include "engine/control/stop.h"
#include "engine/watch/watch_sites.h"

namespace wavestep::engine {

/// A stop that waits for its turn.
struct PendingStop : Stop {
  /// Of a wave that stands before an access. Whether that is a hit shows once it has been made.
  std::vector<Touch> touches;
  uint64_t watch_generation = 0;
  /// Set if it is a copy that stands still. Then the thread only asked for it, and may be running.
  /// Zero is no queue: nothing stands still.
  std::optional<target::QueueId> paused_queue;
  /// Of a wave's signal. Thousands may fault at once, so the report is made only in its turn.
  std::optional<target::WaveStop> cause;
  bool motion_is_complete = false;  ///< For a step that goes on because the hit is dropped.

  /// Whether it says no more than where its thread is.
  bool is_plain_hit() const;
};

/// Stops in the order of their turns. There may be thousands, so they are also found by thread.
class StopQueue {
 public:
  using Predicate = std::function<bool(const PendingStop&)>;

  void push_back(PendingStop stop) { insert(order_.end(), std::move(stop)); }
  void push_front(PendingStop stop) { insert(order_.begin(), std::move(stop)); }

  bool empty() const { return order_.empty(); }
  size_t size() const { return order_.size(); }
  const PendingStop& front() const { return order_.front(); }
  /// Whether the thread stands still for a stop here.
  bool has(const Thread& thread) const;

  std::optional<PendingStop> take_first(const Predicate& is_wanted = {});
  std::optional<PendingStop> take_of(const Thread& thread);
  std::optional<PendingStop> take_host_signal();

 private:
  using Position = std::list<PendingStop>::iterator;

  void insert(Position before, PendingStop stop);
  PendingStop take(Position position);

  std::list<PendingStop> order_;
  std::map<Thread, Position> by_thread_;  ///< All but those of copies.
};

}  // namespace wavestep::engine
