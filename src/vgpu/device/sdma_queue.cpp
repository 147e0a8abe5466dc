#include "vgpu/device/sdma_queue.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "vgpu/device/observer.h"
#include "vgpu/device/recorder.h"

namespace wavestep::vgpu {
namespace {

uint64_t pair_at(std::span<const uint32_t> packet, size_t index) {
  return packet[index] | uint64_t{packet[index + 1]} << 32;
}

/// One side of a sub-window copy. The packet counts elements, and pitches less one.
struct Surface {
  Surface(std::span<const uint32_t> words, uint64_t element)
      : row_pitch((field_of(words[3], 13, 19) + 1) * element),
        slice_pitch((field_of(words[4], 0, 28) + 1) * element),
        origin(pair_at(words, 0) + field_of(words[2], 0, 14) * element +
               field_of(words[2], 16, 14) * row_pitch + field_of(words[3], 0, 11) * slice_pitch) {}

  uint64_t row(uint64_t y, uint64_t z) const { return origin + y * row_pitch + z * slice_pitch; }

  uint64_t row_pitch;
  uint64_t slice_pitch;
  uint64_t origin;
};

}  // namespace

struct SdmaQueue::Operation {
  uint8_t opcode;
  uint8_t sub_opcode;
  unsigned words;
  bool (SdmaQueue::*run)(const Packet&);
  bool tells_host = false;
};

const SdmaQueue::Operation* SdmaQueue::operation_of(uint32_t header) {
  static constexpr Operation kOperations[] = {
      {0, 0, 1, &SdmaQueue::skip},
      {1, 0, 7, &SdmaQueue::copy_linear},
      {1, 4, 13, &SdmaQueue::copy_sub_window},
      {5, 0, 4, &SdmaQueue::fence, true},
      {6, 0, 2, &SdmaQueue::trap, true},
      {8, 0, 6, &SdmaQueue::poll},
      {10, 0, 8, &SdmaQueue::atomic, true},
      {11, 0, 5, &SdmaQueue::fill},
      {13, 2, 3, &SdmaQueue::timestamp},
      {17, 1, 5, &SdmaQueue::flush_caches},
  };
  const Operation* const found = std::ranges::find_if(kOperations, [&](const Operation& candidate) {
    return candidate.opcode == field_of(header, 0, 8) &&
           candidate.sub_opcode == field_of(header, 8, 8);
  });
  return found != std::end(kOperations) ? found : nullptr;
}

std::optional<SdmaQueue> SdmaQueue::open(Machine& machine, const QueueLayout& layout,
                                         const Supervision& supervision) {
  SdmaQueue queue;
  queue.machine_ = &machine;
  queue.supervision_ = &supervision;
  queue.layout_ = layout;
  queue.ring_ = machine.memory.find<uint32_t>(layout.ring, layout.ring_size / sizeof(uint32_t));
  queue.read_pointer_ = machine.memory.find<uint64_t>(layout.read_pointer);
  queue.write_pointer_ = machine.memory.find<uint64_t>(layout.write_pointer);
  if (queue.ring_ == nullptr || queue.read_pointer_ == nullptr || queue.write_pointer_ == nullptr) {
    return std::nullopt;
  }
  return queue;
}

bool SdmaQueue::has_packets() const {
  return !failed_ && std::atomic_ref(*write_pointer_).load() > position_;
}

bool SdmaQueue::advance() {
  // A bound on each visit lets the device be held however much the host keeps adding.
  constexpr unsigned kMaxPackets = 64;
  unsigned done = 0;
  while (done < kMaxPackets && has_packets() && try_packet()) ++done;
  return done != 0;
}

std::vector<WatchHit> SdmaQueue::take_finished_hits() {
  return std::exchange(has_finished_hits_, false) ? hits_.take() : std::vector<WatchHit>();
}

bool SdmaQueue::try_packet() {
  const auto word = [&](unsigned index) {
    return ring_[(position_ / sizeof(uint32_t) + index) % (layout_.ring_size / sizeof(uint32_t))];
  };
  const uint64_t available = std::atomic_ref(*write_pointer_).load() - position_;
  const Operation* const operation = operation_of(word(0));
  if (operation == nullptr || available > layout_.ring_size) return reject_packet();
  if (available < operation->words * sizeof(uint32_t)) return false;
  has_finished_hits_ = operation->tells_host && !hits_.empty();
  if (has_finished_hits_) return false;

  Packet packet{};
  for (unsigned i = 0; i < operation->words; ++i) packet[i] = word(i);
  if (!(this->*operation->run)(packet)) return false;
  position_ += operation->words * sizeof(uint32_t);
  std::atomic_ref<uint64_t>{* read_pointer_} = position_;
  return true;
}

bool SdmaQueue::fail_at(uint64_t address) {
  const std::optional<Window> window = machine_->memory.translate(address);
  failed_ = true;
  machine_->gate.memory_fault(address, window && !window->writable, layout_.gpu);
  return false;
}

bool SdmaQueue::reject_packet() { return fail_at(layout_.ring + position_ % layout_.ring_size); }

bool SdmaQueue::store(uint64_t address, ByteView data) {
  while (!data.empty()) {
    const std::optional<Window> window = machine_->memory.translate(address);
    if (!window || !window->writable) return fail_at(address);
    const ByteView piece = data.first(std::min(data.size(), window->range.end - address));
    if (machine_->memory.write(address, piece) < piece.size()) return fail_at(address);
    address += piece.size();
    data = data.subspan(piece.size());
  }
  return true;
}

bool SdmaQueue::copy(uint64_t to, uint64_t from, uint64_t size, bool continues) {
  announce({to, from, size, continues});
  const std::optional<uint64_t> fault = machine_->memory.copy(to, from, size);
  if (machine_->recorder) machine_->recorder->after_copy();
  if (fault) return fail_at(*fault);
  note_access(from, size, false);
  note_access(to, size, true);
  return true;
}

void SdmaQueue::announce(const Copy& copy) {
  if (machine_->observer) machine_->observer->before_copy(copy);
  if (machine_->recorder) machine_->recorder->before_copy(copy);
}

void SdmaQueue::note_access(uint64_t address, uint64_t size, bool written) {
  if (supervision_->watches) hits_.add(*supervision_->watches, {address, address + size}, written);
}

bool SdmaQueue::skip(const Packet& packet) {
  position_ += field_of(packet[0], 16, 14) * sizeof(uint32_t);
  return true;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the table holds members.
bool SdmaQueue::flush_caches(const Packet&) { return true; }

bool SdmaQueue::copy_linear(const Packet& packet) {
  return copy(pair_at(packet, 5), pair_at(packet, 3), field_of(packet[1], 0, 30) + 1);
}

bool SdmaQueue::copy_sub_window(const Packet& packet) {
  const uint64_t element = uint64_t{1} << field_of(packet[0], 29, 3);
  const std::span words(packet);
  const Surface from(words.subspan(1), element), to(words.subspan(6), element);
  const uint64_t width = (field_of(packet[11], 0, 14) + 1) * element;
  const uint64_t rows = field_of(packet[11], 16, 14) + 1, slices = field_of(packet[12], 0, 11) + 1;
  // Rows that overwrite each other have no defined result, and could keep the engine for hours.
  if ((rows > 1 && to.row_pitch < width) || (slices > 1 && to.slice_pitch < rows * width)) {
    return reject_packet();
  }
  for (uint64_t z = 0; z < slices; ++z) {
    for (uint64_t y = 0; y < rows; ++y) {
      if (!copy(to.row(y, z), from.row(y, z), width, y + z != 0)) return false;
    }
  }
  return true;
}

bool SdmaQueue::fence(const Packet& packet) {
  if (!store(pair_at(packet, 1), bytes_of(packet[3]))) return false;
  machine_->gate.signal_changed(0);
  return true;
}

bool SdmaQueue::trap(const Packet& packet) {
  machine_->gate.signal_changed(field_of(packet[1], 0, 28));
  return true;
}

bool SdmaQueue::poll(const Packet& packet) {
  if (field_of(packet[0], 31, 1) == 0) return true;  // It polls a register, to flush a cache.
  const uint64_t address = pair_at(packet, 1);
  uint32_t value = 0;
  if (machine_->memory.read(address, writable_bytes_of(value)) < sizeof value)
    return fail_at(address);
  value &= packet[4];
  const uint32_t reference = packet[3];
  switch (field_of(packet[0], 28, 3)) {
    case 0: return true;
    case 1: return value < reference;
    case 2: return value <= reference;
    case 3: return value == reference;
    case 4: return value != reference;
    case 5: return value >= reference;
    case 6: return value > reference;
    default: return reject_packet();
  }
}

bool SdmaQueue::atomic(const Packet& packet) {
  constexpr uint32_t kAdd64 = 47;  // The only one that the runtime uses.
  if (field_of(packet[0], 25, 7) != kAdd64) return reject_packet();
  auto* const word = machine_->memory.find<uint64_t>(pair_at(packet, 1));
  if (word == nullptr) return fail_at(pair_at(packet, 1));
  std::atomic_ref(*word) += pair_at(packet, 3);
  machine_->gate.signal_changed(0);
  return true;
}

bool SdmaQueue::fill(const Packet& packet) {
  const bool by_words = field_of(packet[0], 30, 2) == 2;
  const uint32_t count = field_of(packet[4], 0, 22);
  const size_t size = by_words ? (count & ~3U) + 4 : count + 1;
  const uint32_t pattern = by_words ? packet[3] : field_of(packet[3], 0, 8) * 0x0101'0101;
  const std::vector<uint32_t> words(size / 4 + 1, pattern);
  announce({.to = pair_at(packet, 1), .size = size});
  note_access(pair_at(packet, 1), size, true);
  const bool is_done = store(pair_at(packet, 1), std::as_bytes(std::span(words)).first(size));
  if (machine_->recorder) machine_->recorder->after_copy();
  return is_done;
}

bool SdmaQueue::timestamp(const Packet& packet) {
  return store(pair_at(packet, 1), bytes_of(machine_->gate.real_time_clock()));
}

}  // namespace wavestep::vgpu
