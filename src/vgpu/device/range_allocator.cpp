#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {

std::optional<AddressRange> RangeAllocator::allocate(uint64_t size) {
  size = (size + kPageSize - 1) & ~(kPageSize - 1);  // Zero if it overflows.
  if (size == 0) return std::nullopt;
  for (const auto& gap : free_) {
    const auto [begin, end] = gap;
    if (end - begin < size) continue;
    free_.erase(begin);
    if (end - begin > size) free_.emplace(begin + size, end);
    return AddressRange{begin, begin + size};
  }
  return std::nullopt;
}

void RangeAllocator::release(AddressRange range) {
  if (range.empty()) return;
  if (const auto next = free_.extract(range.end)) range.end = next.mapped();
  const auto above = free_.lower_bound(range.begin);
  if (above != free_.begin() && std::prev(above)->second == range.begin) {
    std::prev(above)->second = range.end;
  } else {
    free_.emplace(range.begin, range.end);
  }
}

}  // namespace wavestep::vgpu
