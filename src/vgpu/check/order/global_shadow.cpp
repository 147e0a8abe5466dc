#include "vgpu/check/order/global_shadow.h"

#include <algorithm>

namespace wavestep::vgpu {

GlobalShadow::Page* GlobalShadow::Cursor::look_up(uint64_t address) {
  const std::optional<Mapping> mapping = shadow_.memory_.mapping_at(address);
  if (!mapping) return nullptr;
  const uint64_t number = address / kChunkSize;
  Known& known = known_[number % known_.size()];
  if (known.number != number) {
    const std::lock_guard lock(shadow_.mutex_);
    known = {number, &shadow_.chunks_[number]};
  }
  std::atomic<Page*>& slot = (*known.chunk)[address / kPageSize % kChunkPages];
  Page* found = slot;
  if (found != nullptr) return found;

  // The runtime shares arguments, queues and buffers with waves by rules of its own.
  if (!mapping->is_vram && !shadow_.facts_.is_allocated(shadow_.host_address(address))) {
    return slot.compare_exchange_strong(found, &shadow_.ignored_) ? nullptr : found;
  }
  auto page = std::make_unique_for_overwrite<Page>();
  page->is_on_host = !mapping->is_vram;
  return slot.compare_exchange_strong(found, page.get()) ? page.release() : found;
}

GlobalShadow::~GlobalShadow() {
  for (auto& [number, chunk] : chunks_) {
    for (std::atomic<Page*>& slot : chunk) drop(slot);
  }
}

void GlobalShadow::drop(std::atomic<Page*>& slot) {
  if (const Page* const page = slot.exchange(nullptr); page != &ignored_) delete page;
}

void GlobalShadow::forget(AddressRange range) {
  const std::lock_guard lock(mutex_);
  for (uint64_t number = range.begin / kChunkSize; number * kChunkSize < range.end; ++number) {
    const auto found = chunks_.find(number);
    if (found == chunks_.end()) continue;
    for (uint64_t page = 0; page < kChunkPages; ++page) {
      if (range.contains(number * kChunkSize + page * kPageSize)) drop(found->second[page]);
    }
  }
}

uint64_t GlobalShadow::host_address(uint64_t address) const {
  const std::optional<Mapping> mapping = memory_.mapping_at(address);
  return mapping && mapping->client_address != 0
             ? mapping->client_address + (address - mapping->window.range.begin)
             : address;
}

}  // namespace wavestep::vgpu
