// Ties what HIP hands to the HSA runtime, packets and copies, to the call that the thread is in.

#include "shim/submissions.h"

#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "shim/containers.h"
#include "shim/interpose.h"
#include "shim/kernels.h"
#include "shim/logged_call.h"

namespace wavestep::shim {
namespace {

using wire::Step;

/// This thread's last reservation, while its packets are not copied.
struct Reservation {
  const hsa_queue_t* queue = nullptr;
  uint64_t first_step = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Reservation reservation;

constinit Table transfers;  ///< From a signal to the step whose end it marks.
constinit std::atomic<bool> has_transfers = false;

uint64_t add_step(wire::Call* call, Step step) {
  step.call = call != nullptr ? call->number : 0;
  const uint64_t number = hip_log().steps.add(step);
  if (call != nullptr) {
    if (call->first_step == 0) call->first_step = number;
    std::atomic_ref(call->last_step) = number;
  }
  return number;
}

wire::Queue* find_queue(wire::HipLog& log, const hsa_queue_t* queue) {
  auto* const found = std::ranges::find_if(log.queues, [&](wire::Queue& candidate) {
    return std::atomic_ref(candidate.address) == address_of(queue);
  });
  return found != log.queues.end() ? found : nullptr;
}

/// Null if the log has no room for another queue.
wire::Writer* writers_of(const hsa_queue_t* queue) {
  wire::HipLog& log = hip_log();
  wire::Queue* entry = find_queue(log, queue);
  if (entry == nullptr) {
    const LogLock lock;
    entry = find_queue(log, queue);
    if (entry == nullptr) entry = find_queue(log, nullptr);
    if (entry == nullptr) return nullptr;
    entry->id = queue->id;
    entry->ring = address_of(queue->base_address);
    entry->packets = queue->size;
    std::atomic_ref(entry->address) = address_of(queue);
  }
  return log.writers[entry - log.queues.data()].data();
}

void copy_packet(Step::Packet& packet, const hsa_queue_t& queue) {
  packet.contents = static_cast<const hsa_kernel_dispatch_packet_t*>(
      queue.base_address)[packet.index % queue.size];
  // The GPU may have wiped the header by now, but only a dispatch has a descriptor in that place.
  const void* const segment = packet.contents.kernarg_address;
  const wire::Kernel* const kernel = kernel_with_descriptor(packet.contents.kernel_object);
  if (const Arguments arguments = arguments_of(kernel); !arguments.empty() && segment != nullptr) {
    // On hardware the segment may be in VRAM, where every read crosses the bus.
    std::array<std::byte, 4096> copy;
    const size_t size = arguments.back().offset + arguments.back().size;
    const void* const bytes =
        size <= copy.size() ? std::memcpy(copy.data(), segment, size) : segment;
    packet.argument_hash = wire::Hash().add(bytes, arguments).value();
    std::memcpy(packet.first_arguments.data(), bytes,
                std::min(size, sizeof packet.first_arguments));
  }
  std::atomic_ref(packet.is_copied) = true;
}

void note_transfer(Step::Transfer transfer, hsa_signal_t completion) {
  copy_written_packets();
  transfer.signal_value = completion.handle + offsetof(amd_signal_t, value);
  const uint64_t step = add_step(current_call(), {.is_transfer = true, .transfer = transfer});
  const LogLock lock;
  transfers.set(completion.handle, step);
  has_transfers = true;
}

/// HIP keeps a pool of signals, so a signal's value speaks of a transfer only until this.
void release_signal(hsa_signal_t signal) {
  if (!has_transfers) return;
  wire::HipLog& log = hip_log();
  const LogLock lock;
  if (Step* const step = log.steps.find(transfers.erase(signal.handle))) {
    std::atomic_ref(step->transfer.signal_value) = 0;
  }
}

/// From the first byte of a box to its last.
std::pair<uint64_t, uint64_t> extent_of(const hsa_pitched_ptr_t& memory, const hsa_dim3_t& corner,
                                        const hsa_dim3_t& size) {
  return {address_of(memory.base) + corner.x + corner.y * memory.pitch + corner.z * memory.slice,
          size.x + (size.y - 1) * memory.pitch + (size.z - 1) * memory.slice};
}

}  // namespace

void copy_written_packets() {
  const auto [queue, first_step] = std::exchange(reservation, {});
  const wire::Call* const call = queue != nullptr ? current_call() : nullptr;
  for (uint64_t number = first_step; call != nullptr && number <= call->last_step; ++number) {
    Step* const step = hip_log().steps.find(number);
    if (step != nullptr && step->call == call->number) copy_packet(step->packet, *queue);
  }
}

// HIP reserves each packet with this, on the thread that called it, before filling the packet in.
INTERPOSE uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, uint64_t count) {
  DECLARE_ORIGINAL(hsa_queue_add_write_index_screlease);
  copy_written_packets();
  const uint64_t first = original(queue, count);
  wire::Call* const call = current_call();
  wire::Writer* const writers = writers_of(queue);
  for (uint64_t index = first; writers != nullptr && index < first + count; ++index) {
    writers[index % wire::HipLog::kWriters] = {index, call != nullptr ? call->number : 0};
    if (call == nullptr || call->launch == 0) continue;
    const uint64_t step = add_step(call, {.packet = {.queue = queue->id, .index = index}});
    if (index == first) reservation = {queue, step};
  }
  return first;
}

INTERPOSE hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  DECLARE_ORIGINAL(hsa_queue_destroy);
  if (wire::Queue* const entry = find_queue(hip_log(), queue)) std::atomic_ref(entry->address) = 0;
  return original(queue);
}

INTERPOSE hsa_status_t hsa_amd_memory_async_copy(void* to, hsa_agent_t to_agent, const void* from,
                                                 hsa_agent_t from_agent, size_t size,
                                                 uint32_t wait_count, const hsa_signal_t* waits,
                                                 hsa_signal_t completion) {
  DECLARE_ORIGINAL(hsa_amd_memory_async_copy);
  note_transfer({address_of(to), size, address_of(from), size}, completion);
  return original(to, to_agent, from, from_agent, size, wait_count, waits, completion);
}

// Since ROCm 5.6. The headers that declare it have an enumeration for the engine.
hsa_status_t copy_on_engine(void* to, hsa_agent_t to_agent, const void* from,
                            hsa_agent_t from_agent, size_t size, uint32_t wait_count,
                            const hsa_signal_t* waits, hsa_signal_t completion, uint32_t engine,
                            bool force) asm("hsa_amd_memory_async_copy_on_engine");
[[gnu::visibility("default")]] hsa_status_t copy_on_engine(void* to, hsa_agent_t to_agent,
                                                           const void* from, hsa_agent_t from_agent,
                                                           size_t size, uint32_t wait_count,
                                                           const hsa_signal_t* waits,
                                                           hsa_signal_t completion, uint32_t engine,
                                                           bool force) {
  static constinit Original<decltype(copy_on_engine)> original(
      "hsa_amd_memory_async_copy_on_engine");
  note_transfer({address_of(to), size, address_of(from), size}, completion);
  return original(to, to_agent, from, from_agent, size, wait_count, waits, completion, engine,
                  force);
}

INTERPOSE hsa_status_t hsa_amd_memory_async_copy_rect(
    const hsa_pitched_ptr_t* to, const hsa_dim3_t* to_corner, const hsa_pitched_ptr_t* from,
    const hsa_dim3_t* from_corner, const hsa_dim3_t* size, hsa_agent_t agent,
    hsa_amd_copy_direction_t direction, uint32_t wait_count, const hsa_signal_t* waits,
    hsa_signal_t completion) {
  DECLARE_ORIGINAL(hsa_amd_memory_async_copy_rect);
  const auto [to_address, to_size] = extent_of(*to, *to_corner, *size);
  const auto [from_address, from_size] = extent_of(*from, *from_corner, *size);
  note_transfer({to_address, to_size, from_address, from_size}, completion);
  return original(to, to_corner, from, from_corner, size, agent, direction, wait_count, waits,
                  completion);
}

INTERPOSE void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  DECLARE_ORIGINAL(hsa_signal_silent_store_relaxed);
  release_signal(signal);
  original(signal, value);
}

INTERPOSE hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  DECLARE_ORIGINAL(hsa_signal_destroy);
  release_signal(signal);
  return original(signal);
}

}  // namespace wavestep::shim
