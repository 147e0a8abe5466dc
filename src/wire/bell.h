#pragma once

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace wavestep::wire {

using Clock = std::chrono::steady_clock;
constexpr Clock::time_point kNever = Clock::time_point::max();

/// The time now. Unlike Clock::now(), this does not make the shim need the C++ library.
Clock::time_point now();

/// Lets threads of several processes sleep until something has changed. It holds no lock, so a
/// thread that is stopped or killed while using it delays nobody. All zeros is a new bell.
///
/// A sleeper reads `rings()`, then checks its condition, then calls `wait` with what it read.
class Bell {
 public:
  /// A ring wakes only the sleepers that share a bit of `topics` with it.
  static constexpr uint32_t kAllTopics = ~uint32_t{0};

  uint32_t rings() const { return rings_.load(); }
  void ring(int sleepers = INT_MAX, uint32_t topics = kAllTopics);
  /// May also return for no reason.
  void wait(uint32_t rings_seen, Clock::time_point deadline, uint32_t topics = kAllTopics);

 private:
  std::atomic<uint32_t> rings_;
  std::atomic<uint32_t> sleepers_;
};

}  // namespace wavestep::wire
