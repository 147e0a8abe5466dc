#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "support/address.h"

namespace wavestep::vgpu {

constexpr uint64_t kPageSize = 4096;

/// Hands out whole pages of a range of numbers, the lowest first, so that the same ones come again.
class RangeAllocator {
 public:
  explicit RangeAllocator(AddressRange range) : free_{{range.begin, range.end}} {}

  /// Nothing if `size` is zero or no gap is large enough.
  std::optional<AddressRange> allocate(uint64_t size);
  void release(AddressRange range);

 private:
  std::map<uint64_t, uint64_t> free_;  ///< From begin to end.
};

}  // namespace wavestep::vgpu
