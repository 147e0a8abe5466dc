#include "vgpu/isa/watches.h"

#include <atomic>
#include <utility>

namespace wavestep::vgpu {
namespace {

constinit std::atomic<uint64_t> last_serial = 0;

std::vector<WatchSet::Entry> index_of(std::span<const Watch> watches, AddressSpace space) {
  std::vector<WatchSet::Entry> entries;
  for (Watch watch : watches) {
    if (space == AddressSpace::Global) watch.owner = 0;
    if (watch.space == space && !watch.range.empty()) entries.push_back({watch, watch.range.end});
  }
  std::ranges::sort(entries, {},
                    [](const Watch& watch) { return std::pair(watch.owner, watch.range.begin); });
  for (size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].owner == entries[i - 1].owner)
      entries[i].reach = std::max(entries[i].reach, entries[i - 1].reach);
  }
  return entries;
}

}  // namespace

WatchSet::WatchSet(std::span<const Watch> watches)
    : serial_(++last_serial),
      global_(index_of(watches, AddressSpace::Global)),
      local_(index_of(watches, AddressSpace::Local)),
      private_(index_of(watches, AddressSpace::PrivateLane)) {}

}  // namespace wavestep::vgpu
