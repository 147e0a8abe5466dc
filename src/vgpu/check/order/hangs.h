#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <vector>

#include "findings/client.h"

namespace wavestep::vgpu {

/// A wave that cannot go on by itself.
struct Waiter {
  uint64_t wave = 0;
  unsigned lane = 0;
  unsigned work_items = 0;
  findings::Party party;
  bool spins = false;          ///< Otherwise it waits at its workgroup's barrier.
  bool is_at_barrier = false;  ///< That one, or the grid's.

  // Of one that polls.
  unsigned rank = 0;  ///< As in `Poll`.
  std::optional<Address> address;
  uint32_t value = 0;
  std::optional<findings::Party> last_writer;
  bool awaits_own_lane = false;  ///< One that is masked off wrote the word last.
};

/// Decides that a whole device hangs.
///
/// An epoch ends whenever something happens. Each workgroup declares when all its waves have been
/// stuck within the present one. Once all have, and the host is blocked, a new epoch has them show
/// it again: after a few of those in a row, whatever was on its way has had time to arrive.
class Hangs {
 public:
  explicit Hangs(findings::Client& client) : client_(client) {}

  uint64_t epoch() const { return began_ + ended_ + other_news_; }
  void workgroup_began() { ++began_; }
  void workgroup_ended() { ++ended_; }
  void note_news() { ++other_news_; }

  /// Once for each workgroup and epoch.
  void declare(uint64_t epoch, std::vector<Waiter> waiters);

  /// The wave that is to call `report`, on its own turn so that it can stop. Zero if there is none.
  uint64_t culprit() const { return culprit_.load(std::memory_order_relaxed); }
  /// True if it is to stop.
  bool report();

 private:
  void close_epoch();

  findings::Client& client_;
  alignas(64) std::atomic<uint64_t> began_ = 0;
  std::atomic<uint64_t> ended_ = 0;
  std::atomic<uint64_t> other_news_ = 1;
  alignas(64) std::atomic<uint64_t> culprit_ = 0;

  std::mutex mutex_;
  uint64_t declared_epoch_ = 0;
  uint64_t declared_workgroups_ = 0;
  std::vector<Waiter> waiters_;
  uint64_t quiet_epoch_ = 0;  ///< What the epoch is if nothing has happened since the last closed.
  unsigned confirmations_ = 0;
  std::chrono::steady_clock::time_point next_look_;
  std::vector<Waiter> found_;  ///< With the culprit first.
};

}  // namespace wavestep::vgpu
