#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>

#include "vgpu/check/order/line.h"

namespace wavestep::vgpu {

/// A store is recorded before it is made, so another thread can meet its record while memory still
/// has the old value. This lets that thread wait.
class StoresUnderWay {
 public:
  /// One thread's.
  class alignas(64) Slot {
   public:
    void begin(const Stamp& store) { store_.store(name_of(store), std::memory_order_relaxed); }
    void end() { store_.store(0, std::memory_order_release); }

   private:
    friend StoresUnderWay;
    std::atomic<uint64_t> store_ = 0;
    std::atomic<bool> is_waiting_ = false;
  };

  Slot& add_slot();
  void remove(const Slot& slot);
  /// False if the store cannot be waited for, because its own thread is waiting.
  bool await(const Stamp& store, Slot& own);

 private:
  static uint64_t name_of(const Stamp& store) {
    return (uint64_t{store.wave} << 32 ^ uint64_t{store.work} << 16 ^ store.time) << 1 | 1;
  }

  std::mutex mutex_;
  std::list<Slot> slots_;
};

}  // namespace wavestep::vgpu
