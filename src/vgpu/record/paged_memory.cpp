#include "vgpu/record/paged_memory.h"

#include <bit>
#include <cstring>

namespace wavestep::vgpu::record {

void PagedMemory::begin_epoch() {
  frames_.fill({});
  accesses_ = digest_ = 0;
}

// Scalar loads come this way. They take no inputs, as the scalar cache of real hardware does not.
bool PagedMemory::read_indirect(uint64_t address, ByteSpan out) {
  return out.size() == each_part(address, out.size(), [&](uint64_t at, size_t done, size_t count) {
           const Frame* const frame = frame_at(at, false);
           if (frame != nullptr) std::memcpy(&out[done], frame->image + at % kPageSize, count);
           return frame != nullptr;
         });
}

const std::byte* PagedMemory::lend_to_scalars(uint64_t address, size_t size) {
  const Frame* const frame = frame_around(address, size, false);
  return frame != nullptr ? frame->image + address % kPageSize : nullptr;
}

bool PagedMemory::write_images(uint64_t address, ByteView data) {
  return data.size() ==
         each_part(address, data.size(), [&](uint64_t at, size_t done, size_t count) {
           const Frame* const frame = frame_at(at, true);
           if (frame != nullptr) std::memcpy(frame->image + at % kPageSize, &data[done], count);
           return frame != nullptr;
         });
}

bool PagedMemory::write_indirect(uint64_t address, ByteView data) {
  return write_images(address, data) && publish(address, data);
}

void PagedMemory::note_access(uint64_t address, uint32_t sample) {
  ++accesses_;
  digest_ = (digest_ ^ address ^ sample) * kMultiplier;
}

bool PagedMemory::move_indirect(const Addresses& addresses, const Transfer& transfer) {
  const unsigned first = std::countr_zero(addresses.lanes);
  const uint32_t sample = transfer.direction != Direction::Load ? (*transfer.data)[first] : 0;
  note_access(addresses.origin + addresses.distance(first), sample);
  if (transfer.direction == Direction::Atomic) {
    bool is_good = true;
    for_each_lane(addresses.lanes, [&](unsigned lane) {
      if (lane != first) ++accesses_;
      is_good = is_good && do_atomic(addresses.origin + addresses.distance(lane), lane, transfer);
    });
    return is_good;
  }
  if (transfer.direction == Direction::Load) {
    return take_inputs(addresses, transfer.size) && move_images(addresses, transfer);
  }
  return move_images(addresses, transfer) && publish(addresses, transfer);
}

void PagedMemory::apply(const Transfer& atomic, unsigned lane, std::byte* value) {
  Addresses one;
  one.lanes = lane_bit(lane);
  atomic.atomic({.addresses = one, .origin = value}, atomic);
}

bool PagedMemory::move_images(const Addresses& addresses, const Transfer& transfer) {
  const AddressRange extent = extent_of(addresses, transfer.size);
  if (page_of(extent.begin) != page_of(extent.end - 1)) {
    return move_across_pages(addresses, transfer);
  }
  const bool stores = transfer.direction == Direction::Store;
  const Frame* const frame = frame_at(extent.begin, stores);
  if (frame == nullptr) return false;
  const Block block{addresses, frame->image + extent.begin % kPageSize - addresses.least};
  (stores ? moves_.store : moves_.load)(block, transfer);
  return true;
}

bool PagedMemory::move_across_pages(const Addresses& addresses, const Transfer& transfer) {
  constexpr unsigned kMostBytes = 16;
  const unsigned size = transfer.size;
  alignas(Row) std::array<std::byte, (kLanes + 1) * kMostBytes> packed;
  Addresses in_order;
  in_order.lanes = addresses.lanes;
  in_order.pattern = size == 4 ? Pattern::Consecutive : Pattern::Near;
  in_order.greatest = static_cast<int32_t>((kLanes - 1) * size);
  if (size != 4) {
    for (unsigned lane = 0; lane < kLanes; ++lane) in_order.low[lane] = lane * size;
  }
  const Block block{in_order, packed.data()};

  const bool stores = transfer.direction == Direction::Store;
  if (stores) moves_.store(block, transfer);
  const bool is_good = each_run(addresses, size, [&](uint64_t at, size_t first, size_t count) {
    const ByteSpan bytes = std::span(packed).subspan(first * size, count * size);
    return stores ? write_images(at, bytes) : read_indirect(at, bytes);
  });
  if (is_good && !stores) moves_.load(block, transfer);
  return is_good;
}

}  // namespace wavestep::vgpu::record
