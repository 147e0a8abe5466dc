#include "vgpu/check/memory/allocations.h"

#include <algorithm>
#include <mutex>

#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {

CheckedAllocations::CheckedAllocations(MemoryMap& memory, findings::MemoryFacts& facts)
    : memory_(memory) {
  for (const auto& [object, call] : facts.allocations()) {
    // Registered memory has another address on the GPU.
    const std::optional<Mapping> mapping = memory.mapping_at(object.range.begin);
    if (object.freed_at != 0 || !mapping || mapping->window.host == nullptr) continue;
    auto allocation = std::make_shared<CheckedAllocation>();
    allocation->range = object.range;
    allocation->padding_end = (object.range.end + kPageSize - 1) / kPageSize * kPageSize;
    allocation->call = call;
    allocation->site = object.allocated_at;
    add(allocation);
  }
  // Whatever comes before an allocation ends in a page of padding, if it too was made under checks.
  front_margin_ = by_start_.empty() ? kPageSize : 0;
}

void CheckedAllocations::add(const std::shared_ptr<CheckedAllocation>& allocation) {
  const std::lock_guard lock(mutex_);
  // Any that were here have gone in a way that the shim does not see.
  auto first = by_start_.lower_bound(allocation->range.begin);
  if (first != by_start_.begin() && std::prev(first)->second->padding_end > allocation->range.begin)
    --first;
  by_start_.erase(first, by_start_.lower_bound(allocation->padding_end));
  by_start_[allocation->range.begin] = allocation;
  note_change();
}

std::shared_ptr<CheckedAllocation> CheckedAllocations::find(uint64_t start) {
  const std::shared_lock lock(mutex_);
  const auto found = by_start_.find(start);
  return found != by_start_.end() ? found->second : nullptr;
}

std::shared_ptr<CheckedAllocation> CheckedAllocations::remove(uint64_t start) {
  const std::lock_guard lock(mutex_);
  auto node = by_start_.extract(start);
  note_change();
  return node ? std::move(node.mapped()) : nullptr;
}

std::shared_ptr<CheckedAllocation> CheckedAllocations::nearest(uint64_t address) {
  const std::shared_lock lock(mutex_);
  const auto above = by_start_.upper_bound(address);
  if (above == by_start_.begin()) return above != by_start_.end() ? above->second : nullptr;
  const auto& below = std::prev(above)->second;
  const bool is_below =
      above == by_start_.end() ||
      distance_between(below->range, address) <= distance_between(above->second->range, address);
  return is_below ? below : above->second;
}

Territory CheckedAllocations::territory_of(uint64_t address) {
  const std::optional<Window> window = memory_.translate(address);
  if (!window) return {};
  AddressRange rest = window->range;
  const std::shared_lock lock(mutex_);
  const auto above = by_start_.upper_bound(address);
  if (above != by_start_.begin()) {
    const auto& below = std::prev(above)->second;
    if (address < below->padding_end) return {{below->range.begin, below->padding_end}, below};
    rest.begin = std::max(rest.begin, below->padding_end);
  }
  if (above != by_start_.end() && above->first < rest.end) {
    const AddressRange margin{std::max(rest.begin, above->first - front_margin_), above->first};
    if (margin.contains(address)) return {margin, above->second};
    rest.end = margin.begin;
  }
  return {rest};
}

const Territory& TerritoryCache::look_up(uint64_t address) {
  if (const uint64_t version = allocations_.version();
      std::exchange(version_, version) != version) {
    recent_.fill({});
    next_victim_ = 0;
  }
  return recent_[next_victim_++ % recent_.size()] = allocations_.territory_of(address);
}

}  // namespace wavestep::vgpu
