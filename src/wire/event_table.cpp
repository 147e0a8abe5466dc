#include "wire/event_table.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace wavestep::wire {
namespace {

uint32_t topic_of(uint32_t id) { return uint32_t{1} << (id % 32); }

// Since KFD 1.14 the union that opens kfd_event_data has a member for signal events: the age that
// the caller last saw, or zero if it does not use ages.
uint64_t last_age_in(const kfd_event_data& data) {
  uint64_t age = 0;
  std::memcpy(&age, &data, sizeof age);
  return age;
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

}  // namespace

EventTable::Event* EventTable::find(uint32_t id) {
  return id < kCapacity && events_[id].age != 0 ? &events_[id] : nullptr;
}

std::optional<uint32_t> EventTable::create(uint32_t type, bool auto_reset) {
  for (uint32_t id = 1; id < kCapacity; ++id) {  // A signal without an event has id 0.
    Event& event = events_[id];
    if (event.age != 0) continue;
    event.type = type;
    event.auto_reset = auto_reset;
    event.reset_at = 1;
    event.age = 1;
    return id;
  }
  return std::nullopt;
}

bool EventTable::destroy(uint32_t id) {
  Event* const event = find(id);
  if (event == nullptr) return false;
  event->age = 0;
  bell_.ring(INT_MAX, topic_of(id));
  return true;
}

bool EventTable::raise(uint32_t id) {
  return id < kCapacity && events_[id].type == KFD_IOC_EVENT_SIGNAL && set(id);
}

bool EventTable::set(uint32_t id) {
  std::atomic<uint64_t>& age = events_[id].age;
  uint64_t seen = age;
  do {
    if (seen == 0) return false;
  } while (!age.compare_exchange_weak(seen, seen + 1));
  bell_.ring(INT_MAX, topic_of(id));
  return true;
}

bool EventTable::reset(uint32_t id) {
  Event* const event = find(id);
  if (event == nullptr) return false;
  event->reset_at = event->age.load();
  return true;
}

void EventTable::report_fault(const kfd_hsa_memory_exception_data& fault) {
  fault_ = fault;
  for (uint32_t id = 0; id < kCapacity; ++id) {
    if (events_[id].type == KFD_IOC_EVENT_MEMORY) set(id);
  }
}

void EventTable::acknowledge(Event& event, uint64_t age, kfd_event_data& data) {
  if (event.auto_reset) event.reset_at = age;
  if (event.type == KFD_IOC_EVENT_MEMORY) {
    data.memory_exception_data = fault_;
  } else if (event.type == KFD_IOC_EVENT_SIGNAL && last_age_in(data) != 0) {
    std::memcpy(&data, &age, sizeof age);
  }
}

EventTable::Outcome EventTable::wait(std::span<kfd_event_data> events, bool for_all,
                                     Clock::time_point deadline) {
  // Each waiter notes for itself which ages are old, so that one `set` wakes all who are waiting.
  const std::unique_ptr<uint64_t[], Free> old_ages(
      static_cast<uint64_t*>(std::calloc(events.size() + 1, sizeof(uint64_t))));
  if (!old_ages) return Outcome::NoSuchEvent;
  uint32_t topics = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event* const event = find(events[i].event_id);
    if (event == nullptr) return Outcome::NoSuchEvent;
    old_ages[i] = event->reset_at;
    if (const uint64_t last = last_age_in(events[i]); event->type == KFD_IOC_EVENT_SIGNAL && last) {
      old_ages[i] = last > event->age ? 0 : std::min(old_ages[i], last);
    }
    topics |= topic_of(events[i].event_id);
  }

  while (true) {
    const uint32_t rings = bell_.rings();
    size_t signalled = 0;
    for (size_t i = 0; i < events.size(); ++i) {
      const uint64_t age = events_[events[i].event_id].age;
      if (age == 0) return Outcome::Destroyed;
      if (age > old_ages[i]) ++signalled;
    }
    if (signalled == events.size() || (signalled != 0 && !for_all)) break;
    if (now() >= deadline) return Outcome::TimedOut;
    bell_.wait(rings, deadline, topics);
  }

  for (size_t i = 0; i < events.size(); ++i) {
    Event& event = events_[events[i].event_id];
    if (const uint64_t age = event.age; age > old_ages[i]) acknowledge(event, age, events[i]);
  }
  return Outcome::Complete;
}

}  // namespace wavestep::wire
