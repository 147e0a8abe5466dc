#include "vgpu/record/pages.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace wavestep::vgpu::record {
namespace {

/// What the allocator and the containers add, roughly.
constexpr size_t kOverhead = 48;

size_t memory_of(const Version& version) {
  return sizeof version + kOverhead + (version.image ? kPageSize : 0);
}

}  // namespace

const Version& Page::at(EpochNumber epoch) const {
  const std::span<const Version> all = versions();
  const auto later = std::ranges::upper_bound(all, epoch, {}, &Version::epoch);
  return later == all.begin() ? *later : *std::prev(later);
}

size_t Page::add(Version version) {
  const size_t own = versions_.empty() ? sizeof(Page) + kOverhead : 0;
  return own + memory_of(versions_.emplace_back(std::move(version)));
}

size_t Page::share_if_unchanged() {
  if (versions().size() < 2) return 0;
  Version &older = versions_.end()[-2], &newer = latest();
  if (!newer.image || std::memcmp(older.bytes(), newer.bytes(), kPageSize) != 0) return 0;
  older.shared = older.bytes();
  newer.image = std::move(older.image);
  return kPageSize;
}

size_t Page::forget_before(EpochNumber epoch) {
  size_t freed = 0;
  for (; dropped_ + 1 < versions_.size() && versions_[dropped_ + 1].epoch <= epoch; ++dropped_) {
    freed += memory_of(versions_[dropped_]);
    versions_[dropped_].image.reset();
  }
  if (2 * dropped_ > versions_.size()) {
    versions_.erase(versions_.begin(), versions_.end() - std::ssize(versions()));
    dropped_ = 0;
  }
  return freed;
}

size_t Page::memory() const {
  size_t total = sizeof(Page) + kOverhead;
  for (const Version& version : versions()) total += memory_of(version);
  return total;
}

}  // namespace wavestep::vgpu::record
