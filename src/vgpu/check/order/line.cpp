#include "vgpu/check/order/line.h"

#include <algorithm>

namespace wavestep::vgpu {

std::optional<Stamp> Line::last_writer(unsigned byte) const {
  for (const Record* record = records() + count_; record != records();) {
    --record;
    const AccessKind kind = record->stamp.kind;
    if ((record->bytes >> byte & 1) != 0 && (is_store(kind) || kind == AccessKind::Update)) {
      return record->stamp;
    }
  }
  return std::nullopt;
}

void Line::clear() {
  if (capacity_ != kInPlace) delete[] elsewhere_;
  count_ = 0;
  capacity_ = kInPlace;
}

void Line::make_room() {
  // Enough for each byte to have its own writer and two readers.
  constexpr unsigned kMostRecords = 4 * kLineSize;
  const std::span old(records(), count_);
  if (count_ == kMostRecords) {
    const auto oldest_read = std::ranges::find_if(
        old, [](const Record& record) { return !is_store(record.stamp.kind); });
    std::shift_left(oldest_read, old.end(), 1);
    --count_;
    return;
  }
  auto* const larger = new Record[size_t{2} * old.size()];
  std::ranges::copy(old, larger);
  if (capacity_ != kInPlace) delete[] elsewhere_;
  elsewhere_ = larger;
  capacity_ *= 2;
}

}  // namespace wavestep::vgpu
