// HIP's use of HSA signals. On hardware a doorbell wakes the GPU and a waiting host thread spins at
// no cost to it. Here a doorbell is plain memory and the two compete for the same cores.

#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>

#include <algorithm>
#include <utility>

#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

using namespace std::chrono_literals;

amd_signal_t& structure_of(hsa_signal_t signal) {
  return *reinterpret_cast<amd_signal_t*>(signal.handle);
}

int64_t value_of(hsa_signal_t signal) {
  return __atomic_load_n(&structure_of(signal).value, __ATOMIC_ACQUIRE);
}

bool is_met(hsa_signal_condition_t condition, int64_t value, int64_t reference) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return value == reference;
    case HSA_SIGNAL_CONDITION_NE: return value != reference;
    case HSA_SIGNAL_CONDITION_LT: return value < reference;
    default: return value >= reference;
  }
}

/// Timeouts count ticks of the system clock, which the driver says are nanoseconds.
wire::Clock::time_point deadline_after(uint64_t timeout) {
  constexpr uint64_t kCentury = std::chrono::nanoseconds(std::chrono::years(100)).count();
  return wire::now() + std::chrono::nanoseconds(std::min(timeout, kCentury));
}

int64_t sleep_until_met(wire::ControlBlock& control, hsa_signal_t signal,
                        hsa_signal_condition_t condition, int64_t reference, uint64_t timeout) {
  // The runtime's own threads change signals without ringing.
  constexpr auto kLongestSleep = 4ms;
  const wire::Clock::time_point deadline = deadline_after(timeout);
  for (bool first = true;; first = false) {
    const uint32_t rings = control.signal_changed.rings();
    const int64_t value = value_of(signal);
    const wire::Clock::time_point time = wire::now();
    if (is_met(condition, value, reference) || time >= deadline) return value;
    if (first) control.doorbell.ring(1);  // Nothing announces a copy but the wait for it.
    control.signal_changed.wait(rings, std::min(deadline, time + kLongestSleep));
  }
}

/// The signal on which HIP's hostcall listener, which serves printf, last waited.
constinit std::atomic<uint64_t> hostcall_doorbell = 0;

/// The listener looks at every hostcall buffer whenever its doorbell has a new value. HIP 5.2 makes
/// another doorbell for each hardware queue and listens only to the newest, so that waves on the
/// older queues would wait for ever. Hence an interrupt from any wave counts as a new value.
int64_t await_hostcall(wire::ControlBlock& control, hsa_signal_t doorbell, int64_t last_value,
                       uint64_t timeout) {
  static constinit uint32_t interrupts_seen = 0;
  constexpr int64_t kFarFromAnyValue = int64_t{1} << 48;
  const wire::Clock::time_point deadline = deadline_after(timeout);
  hostcall_doorbell = doorbell.handle;
  while (true) {
    const uint32_t interrupts = control.wave_interrupts.rings();
    const bool was_interrupted = std::exchange(interrupts_seen, interrupts) != interrupts;
    const int64_t value = value_of(doorbell);
    if (value != last_value) return value;
    if (was_interrupted) return value + kFarFromAnyValue;
    if (wire::now() >= deadline) return value;
    control.wave_interrupts.wait(interrupts, deadline);
  }
}

/// Of HIP's waits, only the listener's is for a value to differ.
bool is_hostcall_listener(hsa_signal_condition_t condition, const void* caller) {
  static constinit std::atomic<const void*> known_caller = nullptr;
  if (condition != HSA_SIGNAL_CONDITION_NE) return false;
  if (caller != known_caller && is_in_hip(caller)) known_caller = caller;
  return caller == known_caller;
}

template <class Store>
void store_and_ring(Store& store, hsa_signal_t signal, hsa_signal_value_t value) {
  // Read first: whoever waits for the signal may destroy it once it has changed.
  const bool is_doorbell = structure_of(signal).kind != AMD_SIGNAL_KIND_USER;
  store(signal, value);
  const Session* const session = Session::current();
  if (session == nullptr) return;
  wire::ControlBlock& control = session->control();
  if (is_doorbell) {
    control.doorbell.ring(1);
  } else if (signal.handle == hostcall_doorbell) {
    control.wave_interrupts.ring();
  } else {
    control.signal_changed.ring();
  }
}

}  // namespace

INTERPOSE void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  DECLARE_ORIGINAL(hsa_signal_store_screlease);
  store_and_ring(original, signal, value);
}

INTERPOSE void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  DECLARE_ORIGINAL(hsa_signal_store_relaxed);
  store_and_ring(original, signal, value);
}

INTERPOSE hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal,
                                                       hsa_signal_condition_t condition,
                                                       hsa_signal_value_t reference,
                                                       uint64_t timeout, hsa_wait_state_t manner) {
  DECLARE_ORIGINAL(hsa_signal_wait_scacquire);
  const Session* const session = Session::current();
  if (session == nullptr) return original(signal, condition, reference, timeout, manner);
  if (is_hostcall_listener(condition, __builtin_return_address(0))) {
    return await_hostcall(session->control(), signal, reference, timeout);
  }
  return sleep_until_met(session->control(), signal, condition, reference, timeout);
}

}  // namespace wavestep::shim
