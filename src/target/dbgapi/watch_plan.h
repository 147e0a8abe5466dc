#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/address.h"

namespace wavestep::target::dbgapi {

/// Memory to be watched for writes, and perhaps for reads too.
struct WatchedRange {
  AddressRange range;
  bool reads = false;

  bool operator==(const WatchedRange&) const = default;
};

/// A watch register matches an address under a mask, so it covers an aligned power of two of bytes.
constexpr uint64_t kSmallestBlock = 64, kLargestBlock = uint64_t{1} << 30;

/// At most `registers` such blocks that cover the ranges and as little else as may be. If ranges
/// are too large or too far apart for that, the later ones are left out.
std::vector<WatchedRange> plan_watches(std::span<const WatchedRange> ranges, size_t registers);

}  // namespace wavestep::target::dbgapi
