#include "vgpu/device/supervision.h"

#include <algorithm>
#include <utility>

namespace wavestep::vgpu {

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
