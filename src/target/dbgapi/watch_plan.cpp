#include "target/dbgapi/watch_plan.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace wavestep::target::dbgapi {
namespace {

/// The smallest block that has both bytes.
std::optional<AddressRange> block_around(uint64_t first, uint64_t last) {
  if ((first ^ last) >= kLargestBlock) return std::nullopt;
  const uint64_t size = std::max(std::bit_ceil((first ^ last) + 1), kSmallestBlock);
  return AddressRange{0, size} + (first & -size);
}

/// Replaces the two blocks that are closest by one. False if none are close enough.
bool merge_closest(std::vector<WatchedRange>& blocks) {
  std::optional<AddressRange> best;
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const AddressRange one = blocks[i].range, other = blocks[j].range;
      const auto both =
          block_around(std::min(one.begin, other.begin), std::max(one.end, other.end) - 1);
      if (both && (!best || both->size() < best->size())) best = both;
    }
  }
  if (!best) return false;
  WatchedRange merged{*best};
  std::erase_if(blocks, [&](const WatchedRange& block) {
    if (block.range.begin < best->begin || block.range.end > best->end) return false;
    merged.reads |= block.reads;
    return true;
  });
  blocks.push_back(merged);
  return true;
}

/// False if there is no room for it.
bool add(std::vector<WatchedRange>& blocks, WatchedRange wanted, size_t registers) {
  for (uint64_t first = wanted.range.begin; first < wanted.range.end;) {
    // A few bytes across a round address would need a huge block, and so are split there.
    uint64_t last = std::min(wanted.range.end - 1, first | (kLargestBlock - 1));
    const AddressRange whole = block_around(first, last).value();
    if (whole.size() > 2 * std::max(last - first + 1, kSmallestBlock)) {
      last = whole.begin + whole.size() / 2 - 1;
    }
    const WatchedRange block{block_around(first, last).value(), wanted.reads};
    if (std::ranges::count(blocks, block) == 0) blocks.push_back(block);
    if (blocks.size() > registers && !merge_closest(blocks)) return false;
    first = last + 1;
  }
  return true;
}

}  // namespace

std::vector<WatchedRange> plan_watches(std::span<const WatchedRange> ranges, size_t registers) {
  std::vector<WatchedRange> blocks;
  for (const WatchedRange& range : ranges) {
    std::vector<WatchedRange> more = blocks;
    if (add(more, range, registers)) blocks = std::move(more);
  }
  return blocks;
}

}  // namespace wavestep::target::dbgapi
