#include "vgpu/device/aql_queue.h"

#include <hsa/hsa_ext_amd.h>

#include <bit>
#include <cstddef>
#include <utility>

namespace wavestep::vgpu {
namespace {

constexpr uint8_t kPm4Format = 1;

/// The runtime has two ways to hear of a queue error, each with its own numbers.
struct ErrorCodes {
  unsigned exception;  ///< KFD's exception code: its bit is set in the error payload.
  uint32_t inactive;   ///< The value for the queue's inactive signal.
};

ErrorCodes codes_of(QueueError error) {
  switch (error) {
    case QueueError::WaveAbort: return {1, 0x8000'0000};
    case QueueError::WaveTrap: return {2, 0x8000'0000};
    case QueueError::MathError: return {3, 0x8000'0000};
    case QueueError::IllegalInstruction: return {4, 0x4000'0000};
    case QueueError::ApertureViolation: return {6, 0x2000'0000};
    case QueueError::InvalidDimensions: return {16, 2};
    case QueueError::InvalidSegmentSize: return {17, 4};
    case QueueError::InvalidCode: return {18, 8};
    case QueueError::InvalidPacket: return {20, 32};
    case QueueError::InvalidWorkgroupSize: return {21, 64};
    case QueueError::InvalidRegisterCount: return {22, 128};
    case QueueError::InvalidVendorPacket: break;
  }
  return {23, 256};
}

unsigned type_in(uint16_t header) {
  return field_of(header, HSA_PACKET_HEADER_TYPE, HSA_PACKET_HEADER_WIDTH_TYPE);
}

int64_t value_of(const amd_signal_t& signal) {
  return __atomic_load_n(&signal.value, __ATOMIC_ACQUIRE);
}

uint32_t event_of(const amd_signal_t& signal) {
  return signal.event_mailbox_ptr != 0 ? signal.event_id : 0;
}

uint64_t queue_address_of(const QueueLayout& layout) {
  return layout.read_pointer - offsetof(amd_queue_t, read_dispatch_id);
}

}  // namespace

std::optional<AqlQueue> AqlQueue::open(Machine& machine, const QueueLayout& layout) {
  auto* const ring = machine.memory.find<Packet>(layout.ring, layout.ring_size / sizeof(Packet));
  auto* const shared = machine.memory.find<amd_queue_t>(queue_address_of(layout));
  if (ring == nullptr || shared == nullptr) return std::nullopt;
  return AqlQueue(machine, layout, ring, shared);
}

AqlQueue::AqlQueue(Machine& machine, const QueueLayout& layout, Packet* ring, amd_queue_t* shared)
    : machine_(&machine),
      layout_(layout),
      ring_(ring),
      shared_(shared),
      read_index_(shared->read_dispatch_id) {}

std::optional<DispatchPacket> AqlQueue::advance() {
  while (!failed_ && (current_ || fetch())) {
    if (type_in(current_->header) == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
      return DispatchPacket{.fields = std::bit_cast<hsa_kernel_dispatch_packet_t>(*current_),
                            .index = read_index_,
                            .address = layout_.ring + slot() * sizeof(Packet),
                            .queue_address = queue_address_of(layout_),
                            .gpu = layout_.gpu};
    }
    if (!try_packet() || failed_) break;
    finish_packet();
  }
  return std::nullopt;
}

bool AqlQueue::fetch() {
  if (read_index_ >= write_index()) return false;
  Packet& packet = ring_[slot()];
  if (type_in(std::atomic_ref(packet.header).load()) == HSA_PACKET_TYPE_INVALID) return false;
  current_ = packet;
  started_at_ = machine_->gate.real_time_clock();
  return true;
}

bool AqlQueue::try_packet() {
  switch (type_in(current_->header)) {
    case HSA_PACKET_TYPE_BARRIER_AND: return try_barrier(true);
    case HSA_PACKET_TYPE_BARRIER_OR: return try_barrier(false);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC: break;
    default: fail(QueueError::InvalidPacket); return false;
  }
  switch (current_->vendor_format) {
    // The runtime sends PM4 only to flush caches, after it has loaded code.
    case kPm4Format: machine_->code.invalidate(); return true;
    case HSA_AMD_PACKET_TYPE_BARRIER_VALUE: return try_barrier_value();
    default: fail(QueueError::InvalidVendorPacket); return false;
  }
}

bool AqlQueue::try_barrier(bool needs_all) {
  const auto packet = std::bit_cast<hsa_barrier_and_packet_t>(*current_);
  unsigned pending = 0, done = 0;
  for (const hsa_signal_t dependency : packet.dep_signal) {
    if (const amd_signal_t* const signal = find_signal(dependency)) {
      ++(value_of(*signal) == 0 ? done : pending);
    }
  }
  return needs_all ? pending == 0 : done != 0;
}

bool AqlQueue::try_barrier_value() {
  const auto packet = std::bit_cast<hsa_amd_barrier_value_packet_t>(*current_);
  const amd_signal_t* const signal = find_signal(packet.signal);
  if (signal == nullptr) return true;
  const int64_t value = value_of(*signal) & packet.mask;
  switch (packet.cond) {
    case HSA_SIGNAL_CONDITION_EQ: return value == packet.value;
    case HSA_SIGNAL_CONDITION_NE: return value != packet.value;
    case HSA_SIGNAL_CONDITION_LT: return value < packet.value;
    case HSA_SIGNAL_CONDITION_GTE: return value >= packet.value;
    default: fail(QueueError::InvalidVendorPacket); return false;
  }
}

amd_signal_t* AqlQueue::find_signal(hsa_signal_t signal) {
  if (signal.handle == 0) return nullptr;
  auto* const found = machine_->memory.find<amd_signal_t>(signal.handle);
  if (found == nullptr) fail_at(signal.handle, false);
  return found;
}

void AqlQueue::finish_packet() {
  amd_signal_t* const signal = find_signal(current_->completion);
  current_.reset();
  std::atomic_ref(ring_[slot()].header) = HSA_PACKET_TYPE_INVALID;
  __atomic_store_n(&shared_->read_dispatch_id, ++read_index_, __ATOMIC_RELEASE);
  if (signal == nullptr) return;

  // The host may destroy the signal as soon as its value has changed.
  const uint32_t event = event_of(*signal);
  signal->start_ts = started_at_;
  signal->end_ts = machine_->gate.real_time_clock();
  __atomic_fetch_sub(&signal->value, 1, __ATOMIC_SEQ_CST);
  machine_->gate.signal_changed(event);
}

void AqlQueue::fail(QueueError error) {
  if (std::exchange(failed_, true)) return;
  const ErrorCodes codes = codes_of(error);
  // A runtime that has asked for the payload ignores errors in the inactive signal.
  if (raise(uint64_t{1} << (codes.exception - 1))) return;
  if (auto* const signal =
          machine_->memory.find<amd_signal_t>(shared_->queue_inactive_signal.handle)) {
    __atomic_store_n(&signal->value, codes.inactive, __ATOMIC_SEQ_CST);
    machine_->gate.signal_changed(event_of(*signal));
  }
}

bool AqlQueue::raise(uint64_t exceptions) {
  failed_ = true;
  MemoryMap& memory = machine_->memory;
  const auto* const header = memory.find<context_save::Header>(layout_.context_save_area);
  auto* const payload = header != nullptr ? memory.find<uint64_t>(header->error_payload) : nullptr;
  if (payload == nullptr) return false;
  std::atomic_ref(*payload) |= exceptions;
  machine_->gate.signal_changed(header->error_event);
  return true;
}

void AqlQueue::fail_at(uint64_t address, bool read_only) {
  if (!std::exchange(failed_, true)) machine_->gate.memory_fault(address, read_only, layout_.gpu);
}

}  // namespace wavestep::vgpu
