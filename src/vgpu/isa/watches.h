#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "support/address.h"
#include "support/lane_mask.h"

namespace wavestep::vgpu {

/// Memory that instructions are not to touch unnoticed.
struct Watch {
  uint64_t id = 0;                            ///< The caller's name for it. Several may share one.
  AddressSpace space = AddressSpace::Global;  ///< Or `Local`, or `PrivateLane`.
  AddressRange range;
  uint64_t owner = 0;  ///< The workgroup whose LDS it is in, or the wave whose private memory.
  unsigned lane = 0;   ///< For private memory.
  bool reads = false;
  bool writes = false;
};

/// What touched a watch. An atomic both reads and writes; only what is watched is reported.
struct WatchHit {
  uint64_t id = 0;
  LaneMask lanes = 0;    ///< All of EXEC for a scalar access.
  uint64_t address = 0;  ///< The lowest watched byte that was touched.
  bool read = false;
  bool written = false;
};

/// Any number of watches, indexed by address. It never changes, so threads can share it.
class WatchSet {
 public:
  struct Entry : Watch {
    uint64_t reach = 0;  ///< The highest end of this and the earlier entries of its memory.
  };

  /// The watches in one memory.
  class View {
   public:
    View() = default;
    explicit View(std::span<const Entry> entries) : entries_(entries) {}

    bool empty() const { return entries_.empty(); }

    template <class Visit>
    void each_overlapping(AddressRange range, Visit visit) const {
      auto next = std::ranges::partition_point(
          entries_, [&](const Entry& entry) { return entry.reach <= range.begin; });
      for (; next != entries_.end() && next->range.begin < range.end; ++next) {
        if (next->range.end > range.begin) visit(*next);
      }
    }

    /// The part of `range` around `address` that has no watch that `matters`. It may be empty.
    template <class Matters>
    AddressRange gap_around(uint64_t address, AddressRange range, Matters matters) const {
      const auto above = std::ranges::partition_point(
          entries_, [&](const Entry& entry) { return entry.range.begin <= address; });
      for (auto entry = above; entry != entries_.end() && entry->range.begin < range.end; ++entry) {
        if (matters(*entry)) range.end = entry->range.begin;
      }
      for (auto entry = std::make_reverse_iterator(above);
           entry != entries_.rend() && entry->reach > range.begin; ++entry) {
        if (matters(*entry)) range.begin = std::max(range.begin, entry->range.end);
      }
      return range.begin <= address ? range : AddressRange{};
    }

   private:
    std::span<const Entry> entries_;
  };

  explicit WatchSet(std::span<const Watch> watches);

  /// No other set has the same, even at the same address.
  uint64_t serial() const { return serial_; }

  View global() const { return View(global_); }
  View local(uint64_t workgroup) const { return owned_by(local_, workgroup); }
  View private_to(uint64_t wave) const { return owned_by(private_, wave); }

 private:
  static View owned_by(const std::vector<Entry>& entries, uint64_t owner) {
    if (entries.empty()) return {};
    return View(std::ranges::equal_range(entries, owner, {}, &Entry::owner));
  }

  uint64_t serial_;
  // Each by owner, then by address.
  std::vector<Entry> global_;
  std::vector<Entry> local_;
  std::vector<Entry> private_;
};

/// How a run deals with watches. Without a set it ignores them.
struct Watching {
  const WatchSet* set = nullptr;
  uint64_t workgroup = 0;  ///< The running wave's, and itself, as in `Watch::owner`.
  uint64_t wave = 0;
  bool stops = true;  ///< Otherwise hits are only noted, and the run goes on.
};

}  // namespace wavestep::vgpu
