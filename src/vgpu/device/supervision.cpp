#include "vgpu/device/supervision.h"

#include <algorithm>
#include <utility>

#include "vgpu/device/memory_map.h"

namespace wavestep::vgpu {

void add_registered_watches(std::vector<Watch>& list, const Watch& watch,
                            std::span<const Mapping> registered) {
  for (const Mapping& mapping : registered) {
    const AddressRange on_host =
        AddressRange{0, mapping.window.range.size()} + mapping.client_address;
    const AddressRange shared{std::max(on_host.begin, watch.range.begin),
                              std::min(on_host.end, watch.range.end)};
    if (shared.empty()) continue;
    list.emplace_back(watch).range = shared + (mapping.window.range.begin - on_host.begin);
  }
}

void TransferHits::add(const WatchHit& hit) {
  auto known = std::ranges::lower_bound(hits_, hit.id, {}, &WatchHit::id);
  if (known == hits_.end() || known->id != hit.id) {
    known = hits_.insert(known, {.id = hit.id, .address = hit.address});
  }
  known->address = std::min(known->address, hit.address);
  known->read |= hit.read;
  known->written |= hit.written;
}

void TransferHits::add(const WatchSet& watches, AddressRange range, bool written) {
  watches.global().each_overlapping(range, [&](const Watch& watch) {
    if (!(written ? watch.writes : watch.reads)) return;
    add({.id = watch.id,
         .address = std::max(range.begin, watch.range.begin),
         .read = !written,
         .written = written});
  });
}

std::vector<WatchHit> TransferHits::take() { return std::exchange(hits_, {}); }

}  // namespace wavestep::vgpu
