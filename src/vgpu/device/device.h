#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "vgpu/device/dispatcher.h"
#include "vgpu/device/machine.h"

namespace wavestep::vgpu {

struct DeviceOptions {
  unsigned threads = 1;
  Window private_memory;  ///< The device divides it among dispatches.
  WaveListener listener;
  /// For a random order of waves that repeats. With it there is only one thread.
  std::optional<uint64_t> seed;
};

/// The GPU as one process sees it: a `Dispatcher` behind a lock, and the threads that work for it.
///
/// All threads are alike. Each takes the lock, looks at the queues, picks a workgroup's turn or a
/// batch of copies, and runs that without the lock. With nothing to do they sleep on the doorbell,
/// one of them with a timeout, because the runtime's internal queues do not ring.
///
/// Everyone else reaches the dispatcher through an `Access`.
class Device {
 public:
  /// Holds the device's lock. Turns that were under way go on, unless it is paused or the
  /// device has a recorder.
  class [[nodiscard]] Access {
   public:
    struct Paused {};

    explicit Access(Device& device) : device_(device), lock_(device.mutex_) {
      if (device.machine_.recorder) pause();
    }
    Access(Device& device, Paused) : Access(device) { pause(); }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access();

    Dispatcher& operator*() const { return device_.dispatcher_; }
    Dispatcher* operator->() const { return &device_.dispatcher_; }

    /// Waits until no turn or copy is under way. The lock is let go meanwhile, so whatever was
    /// looked up before must be looked up again.
    void pause();
    /// A pause that outlasts this object. Holds nest.
    void hold();
    void release() { --device_.holds_; }
    bool is_held() const { return device_.is_held_for_good(); }

   private:
    Device& device_;
    std::unique_lock<std::mutex> lock_;
  };

  Device(const Arch& arch, HostGate& gate, DeviceOptions options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  Access access() { return Access(*this); }
  Access pause() { return {*this, Access::Paused{}}; }
  Machine& machine() { return machine_; }

  /// Makes an idle device poll quickly again.
  void expect_work();
  /// False if it overlaps another mapping.
  bool map(const Mapping& mapping);
  /// On return no wave or copy uses the memory any more.
  void unmap(uint64_t address);
  /// Ends the threads and destroys every queue.
  void shut_down();

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool is_held_for_good() const { return holds_ > pauses_; }
  bool may_work() const { return holds_ == 0 && (!machine_.recorder || busy_threads_ == 0); }
  void work();
  bool serve_queues(Lock& lock);
  bool run_turn(Lock& lock, TurnRunner& runner);
  template <class Work>
  void run_unlocked(Lock& lock, Work work);
  void sleep(Lock& lock, uint32_t rings_seen);

  Machine machine_;
  wire::Bell& doorbell_;

  std::mutex mutex_;
  Dispatcher dispatcher_;
  TurnRunner step_runner_;
  std::atomic<unsigned> holds_ = 0;  ///< Pauses included. Turns read it without the lock.
  unsigned pauses_ = 0;
  unsigned busy_threads_ = 0;
  unsigned sleeping_threads_ = 0;
  std::condition_variable all_idle_;
  bool is_shut_down_ = false;

  uint32_t rings_served_ = 0;
  uint64_t executed_since_serving_ = 0;
  size_t waiting_turns_ = 0;  ///< In a row, in which waves only went back to sleep.
  bool has_worked_ = true;    ///< Since a thread last went to sleep.
  wire::Clock::time_point idle_since_;
  wire::Clock::time_point next_poll_ = wire::kNever;

  std::vector<std::thread> threads_;
};

}  // namespace wavestep::vgpu
