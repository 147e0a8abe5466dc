#pragma once

#include <atomic>
#include <thread>

namespace wavestep::vgpu {

/// One byte, for what is held briefly and seldom wanted by two threads.
class SpinLock {
 public:
  void lock() {
    for (unsigned tries = 0; is_held_.exchange(true, std::memory_order_acquire);) {
      while (is_held_.load(std::memory_order_relaxed)) {
        if (++tries > kTriesBeforeYielding) std::this_thread::yield();
      }
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  static constexpr unsigned kTriesBeforeYielding = 2000;

  std::atomic<bool> is_held_ = false;
};

}  // namespace wavestep::vgpu
