#include "vgpu/check/memory/host_stores.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "support/format.h"
#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {
namespace {

// Filling makes pages exist, so it has limits. The host seldom stores to device memory but through
// HIP, which copies only a few KiB that way.
constexpr uint64_t kMostFilledOnDevice = 1 << 20, kMostFilledShared = 64 << 20;
constexpr uint64_t kMostFilledInAll = 256 << 20;
constexpr uint64_t kMostKeptWhenFreed = 1 << 20;

/// A `char` or a bit-field that the host stores may happen to equal the fill. They nearly always
/// lie in these bytes of a dword and this close to other stores, and there they count as written.
constexpr uint32_t kExcusedBytes = 0x00ff'00ff;
constexpr uint64_t kVicinity = 64;

/// Also takes them out of every process's page table.
bool remove_pages(const CheckedAllocation& allocation) {
  return madvise(allocation.host, allocation.range.size(), MADV_REMOVE) == 0;
}

/// The dwords of an allocation, of which the last may be cut short.
class Dwords {
 public:
  explicit Dwords(CheckedAllocation& allocation)
      : allocation_(allocation), shadow_(*allocation.shadow) {}

  /// Whether anyone but the GPU has stored something in the page, without the host touching it.
  bool has_foreign_store(AddressRange offsets) const {
    if (allocation_.holds_copies) return false;
    for (uint64_t at = offsets.begin; at < offsets.end; at += 4) {
      // The GPU changes the shadow before the memory, so they are read the other way round.
      const uint32_t value = cell(at).load(std::memory_order_acquire), bits = unwritten(at);
      if ((value & bits) != 0 &&
          (!allocation_.is_filled || ((value ^ HostStores::kFill) & bits) != 0))
        return true;
    }
    return false;
  }

  /// Lets the program read zeros, as it would without checks, and not run wild.
  void remove_fill(AddressRange offsets) {
    for (uint64_t at = offsets.begin; at < offsets.end; at += 4) {
      uint32_t expected = HostStores::kFill;
      if (cell(at) == expected && unwritten(at) == first_lanes(8 * size_at(at)))
        cell(at).compare_exchange_strong(expected, 0);
    }
  }

  void adopt_changes(AddressRange offsets) {
    for (uint64_t at = offsets.begin; at < offsets.end; at += 4) {
      if (has_changed(at)) {
        shadow_.write({at, at + size_at(at)});
      } else if (is_near_change(at)) {
        for (unsigned byte = 0; byte < size_at(at); ++byte) {
          if ((kExcusedBytes >> 8 * byte & 1) != 0) shadow_.write({at + byte, at + byte + 1});
        }
      }
    }
  }

 private:
  std::atomic_ref<uint32_t> cell(uint64_t at) const {
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(allocation_.host + at));
  }
  unsigned size_at(uint64_t at) const { return std::min<uint64_t>(4, shadow_.size() - at); }
  uint32_t unwritten(uint64_t at) const { return shadow_.unwritten(at, size_at(at)); }
  bool has_changed(uint64_t at) const {
    return cell(at).load(std::memory_order_relaxed) != HostStores::kFill;
  }

  bool is_near_change(uint64_t at) const {
    if (at < kVicinity) return true;
    for (uint64_t near = at - kVicinity; near <= at + kVicinity && near < shadow_.size();
         near += 4) {
      if (has_changed(near)) return true;
    }
    return false;
  }

  CheckedAllocation& allocation_;
  Shadow& shadow_;
};

}  // namespace

HostStores::HostStores(pid_t host)
    : page_table_(open(strfmt("/proc/{}/pagemap", host).c_str(), O_RDONLY | O_CLOEXEC)) {}

void HostStores::prepare(CheckedAllocation& allocation, bool is_device_only) {
  const uint64_t size = allocation.range.size();
  if (allocation.host == nullptr || !remove_pages(allocation)) return;
  allocation.shadow = std::make_unique<Shadow>(size);
  if (size > (is_device_only ? kMostFilledOnDevice : kMostFilledShared) ||
      filled_ + size > kMostFilledInAll) {
    return;
  }
  filled_ += size;
  allocation.is_filled = true;
  std::fill_n(reinterpret_cast<uint32_t*>(allocation.host), (size + 3) / 4, kFill);
}

void HostStores::release(const CheckedAllocation& allocation) {
  if (allocation.is_filled) filled_ -= allocation.range.size();
}

void HostStores::discard(const CheckedAllocation& allocation) {
  if (allocation.host != nullptr && !allocation.is_exported &&
      allocation.range.size() > kMostKeptWhenFreed) {
    remove_pages(allocation);
  }
}

bool HostStores::has_touched(uint64_t address) const {
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  uint64_t entry = 0;
  const auto place = static_cast<off_t>(address / kPageSize * sizeof entry);
  return pread(page_table_.get(), &entry, sizeof entry, place) != sizeof entry ||
         (entry & kPresentOrSwapped) != 0;
}

void HostStores::settle(CheckedAllocation& allocation, AddressRange offsets) const {
  Shadow& shadow = *allocation.shadow;
  Dwords dwords(allocation);
  for (uint64_t start = offsets.begin / kPageSize * kPageSize; start < offsets.end;
       start += kPageSize) {
    const AddressRange page{start, std::min(start + kPageSize, shadow.size())};
    const AddressRange part{std::max(start, offsets.begin / 4 * 4),
                            std::min(page.end, offsets.end)};
    if (shadow.is_written(part)) continue;
    if (!has_touched(allocation.range.begin + start) && !dwords.has_foreign_store(part)) {
      if (allocation.is_filled) dwords.remove_fill(part);
    } else if (allocation.is_filled) {
      dwords.adopt_changes(part);
    } else {
      shadow.write(page);
    }
  }
}

}  // namespace wavestep::vgpu
