#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>

#include "findings/memory_facts.h"
#include "vgpu/check/memory/shadow.h"
#include "vgpu/device/memory_map.h"
#include "wire/memory_note.h"

namespace wavestep::vgpu {

/// Memory that the program has had from HIP.
struct CheckedAllocation {
  AddressRange range;
  uint64_t padding_end = 0;
  uint64_t call = 0;
  uint64_t site = 0;

  std::atomic<uint64_t> freed_at = 0;  ///< A site.
  /// Set before that: the first call whose work may not use it.
  std::atomic<uint64_t> first_stale_call = 0;

  std::byte* host = nullptr;       ///< Its start in this process.
  std::unique_ptr<Shadow> shadow;  ///< Null if all of it counts as written.
  std::atomic<bool> is_exported = false;
  bool is_filled = false;                  ///< It began with `HostStores::kFill` in it.
  std::atomic<bool> holds_copies = false;  ///< Unknown bits have been stored in it.

  Shadow* live_shadow() const { return is_exported ? nullptr : shadow.get(); }
  findings::Object object() const { return {range, "", site, freed_at}; }
};

/// A stretch of addresses that are all alike.
struct Territory {
  AddressRange range;  ///< Empty where nothing is mapped.
  /// The allocation that it is, with the margins around it. Null for the runtime's own memory.
  std::shared_ptr<CheckedAllocation> allocation;
};

/// All of a process's allocations, as the shim tells of them. Any thread may use it.
class CheckedAllocations {
 public:
  /// Takes over those that exist.
  CheckedAllocations(MemoryMap& memory, findings::MemoryFacts& facts);

  void add(const std::shared_ptr<CheckedAllocation>& allocation);
  /// The one that starts at the address. Both give null if there is none.
  std::shared_ptr<CheckedAllocation> find(uint64_t start);
  std::shared_ptr<CheckedAllocation> remove(uint64_t start);
  /// The one with the least distance from an address.
  std::shared_ptr<CheckedAllocation> nearest(uint64_t address);

  Territory territory_of(uint64_t address);
  /// Changes whenever a territory may have.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }
  void note_change() { ++version_; }

 private:
  MemoryMap& memory_;
  uint64_t front_margin_;
  std::shared_mutex mutex_;
  std::map<uint64_t, std::shared_ptr<CheckedAllocation>> by_start_;
  std::atomic<uint64_t> version_ = 0;
};

/// The territories that one thread has used last.
class TerritoryCache {
 public:
  explicit TerritoryCache(CheckedAllocations& allocations) : allocations_(allocations) {}

  /// The result lasts until the next call.
  const Territory& find(uint64_t address) {
    if (allocations_.version() == version_) [[likely]] {
      for (const Territory& territory : recent_) {
        if (address - territory.range.begin < territory.range.size()) return territory;
      }
    }
    return look_up(address);
  }

 private:
  const Territory& look_up(uint64_t address);

  CheckedAllocations& allocations_;
  uint64_t version_ = 0;
  std::array<Territory, 16> recent_;
  unsigned next_victim_ = 0;
};

inline bool encloses(AddressRange outer, AddressRange inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

/// Zero only for an address within the range.
inline uint64_t distance_between(AddressRange range, uint64_t address) {
  if (range.contains(address)) return 0;
  return address < range.begin ? range.begin - address : address - range.end + 1;
}

}  // namespace wavestep::vgpu
