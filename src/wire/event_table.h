#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "wire/bell.h"
#include "wire/kfd.h"

namespace wavestep::wire {

/// The KFD events of one process. They live in shared memory, so that the shim sets them and waits
/// for them without asking the driver, and nothing here takes a lock. All zeros is an empty table.
///
/// An event has an *age*, which grows each time that it is set. It is signalled while its age is
/// greater than the age at which it was last reset.
class EventTable {
 public:
  static constexpr uint32_t kCapacity = KFD_SIGNAL_EVENT_LIMIT;

  enum class Outcome { Complete, TimedOut, NoSuchEvent, Destroyed };

  /// For the driver alone. Nothing if the table is full.
  std::optional<uint32_t> create(uint32_t type, bool auto_reset);

  // Each is false if there is no such event.
  bool destroy(uint32_t id);
  /// Also false for an event that is not a signal's.
  bool raise(uint32_t id);
  bool reset(uint32_t id);

  /// Sets every memory event. Call it only once.
  void report_fault(const kfd_hsa_memory_exception_data& fault);

  /// WAIT_EVENTS. Fills in the age, or the fault, of each event that was set.
  Outcome wait(std::span<kfd_event_data> events, bool for_all, Clock::time_point deadline);

 private:
  struct Event {
    std::atomic<uint64_t> age;  ///< Zero while the slot is free.
    std::atomic<uint64_t> reset_at;
    uint32_t type;
    bool auto_reset;
  };

  Event* find(uint32_t id);
  bool set(uint32_t id);
  void acknowledge(Event& event, uint64_t age, kfd_event_data& data);

  Bell bell_;
  kfd_hsa_memory_exception_data fault_;
  std::array<Event, kCapacity> events_;
};

}  // namespace wavestep::wire
