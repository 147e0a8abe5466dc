#include "wire/call_log.h"

#include <algorithm>
#include <cstring>

namespace wavestep::wire {

std::string_view HipCall::name() const {
  return {function.data(), strnlen(function.data(), function.size())};
}

uint64_t CallLog::begin(const HipCall& call) {
  const uint64_t number = ++size_;
  Slot& slot = slots_[number % kCapacity];
  slot.number = 0;
  std::atomic_thread_fence(std::memory_order_release);
  slot.call = call;
  slot.call.number = number;
  slot.number = number;
  return number;
}

HipCall* CallLog::open_call(uint64_t number) {
  Slot& slot = slots_[number % kCapacity];
  return number != 0 && slot.number == number ? &slot.call : nullptr;
}

void CallLog::add_packets(uint64_t number, uint64_t queue, uint64_t first, uint64_t count) {
  if (HipCall* const call = open_call(number)) {
    const auto range = std::ranges::find_if(call->packets, [&](const PacketRange& candidate) {
      return candidate.end == 0 || candidate.queue == queue;
    });
    if (range != call->packets.end()) {
      if (range->end == 0) *range = {.queue = queue, .begin = first};
      std::atomic_ref(range->end) = first + count;
    }
  }
  for (uint64_t i = 0; i < std::min(count, kPackets); ++i) {
    writers_[queue % kQueues][(first + i) % kPackets] = number;
  }
}

void CallLog::set_subject(uint64_t number, uint64_t subject) {
  if (HipCall* const call = open_call(number)) call->subject = subject;
}

void CallLog::end(uint64_t number, int32_t status) {
  if (HipCall* const call = open_call(number)) {
    call->status = status;
    std::atomic_ref(call->has_returned) = true;
  }
}

std::optional<HipCall> CallLog::find(uint64_t number) const {
  const Slot& slot = slots_[number % kCapacity];
  if (number == 0 || slot.number != number) return std::nullopt;
  const HipCall call = slot.call;
  std::atomic_thread_fence(std::memory_order_acquire);
  if (slot.number != number) return std::nullopt;
  return call;
}

std::optional<HipCall> CallLog::writer_of(uint64_t queue, uint64_t packet) const {
  const std::optional<HipCall> call = find(writers_[queue % kQueues][packet % kPackets]);
  // The entry may belong to another packet that shares it.
  const auto has_packet = [&](const PacketRange& range) {
    return range.queue == queue && range.begin <= packet && packet < range.end;
  };
  return call && std::ranges::any_of(call->packets, has_packet) ? call : std::nullopt;
}

}  // namespace wavestep::wire
