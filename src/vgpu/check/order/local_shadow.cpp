#include "vgpu/check/order/local_shadow.h"

#include <algorithm>
#include <utility>

namespace wavestep::vgpu {
namespace {

constexpr size_t kLongestLog = 4096;
constexpr AddressRange kNothing{UINT64_MAX, 0};

bool overlap(AddressRange a, AddressRange b) { return a.begin < b.end && b.begin < a.end; }

void widen(AddressRange& range, AddressRange more) {
  range = {std::min(range.begin, more.begin), std::max(range.end, more.end)};
}

size_t lines_in(size_t size) { return (size + kLineSize - 1) / kLineSize; }

}  // namespace

LocalShadow::Logged::Logged(const Access& access, LaneMask valid, const Stamp& made, Owner wave)
    : stamp(made), lanes(valid), size(access.size), owner(wave) {
  const Addresses& addresses = access.addresses;
  const auto origin = static_cast<uint16_t>(addresses.origin);
  if (addresses.pattern < Pattern::Near) {
    const uint16_t stride = addresses.pattern == Pattern::Uniform ? 0 : 4;
    for (uint16_t lane = 0; lane < kLanes; ++lane) offsets[lane] = origin + stride * lane;
    is_solid = valid == addresses.lanes && access.is_solid();
  } else {
    for (unsigned lane = 0; lane < kLanes; ++lane) offsets[lane] = origin + addresses.low[lane];
  }
}

void LocalShadow::reset(size_t size, unsigned waves) {
  forget();
  has_one_wave_ = waves == 1;
  if (std::exchange(size_, size) == size) return;
  writers_.resize((size + 3) / 4);
  readers_.resize(writers_.size());
  lines_.reset();
}

void LocalShadow::forget() {
  const auto wipe = [](std::vector<Owner>& owners, AddressRange words) {
    if (!words.empty()) std::fill_n(&owners[words.begin], words.size(), kNobody);
  };
  wipe(writers_, written_);
  if (std::exchange(has_readers_, false)) wipe(readers_, read_);
  if (std::exchange(has_records_, false)) {
    for (Line& line : std::span(lines_.get(), lines_in(size_))) line.clear();
  }
  written_ = read_ = kNothing;
  log_.clear();
  marked_ = 0;
}

LaneMask LocalShadow::valid_lanes(const Access& access) const {
  LaneMask lanes = access.addresses.lanes;
  if (access.extent().end <= size_) return lanes;
  for_each_lane(lanes, [&](unsigned lane) {
    if (access.address(lane) + access.size > size_) lanes &= ~lane_bit(lane);
  });
  return lanes;
}

bool LocalShadow::defer(const Access& access, const Stamp& stamp, unsigned wave) {
  const LaneMask lanes = valid_lanes(access);
  if (lanes == 0) return true;
  if (log_.size() == kLongestLog) has_one_wave_ ? forget() : flush();
  Logged& logged = log_.emplace_back(access, lanes, stamp, wave + 1);
  if (has_one_wave_) return true;

  const AddressRange extent = access.extent();
  logged.words = extent.end <= size_ ? AddressRange{extent.begin / 4, (extent.end + 3) / 4}
                                     : AddressRange{0, writers_.size()};
  bool is_clear = true;
  if (is_read(stamp.kind)) {
    is_clear = !overlap(logged.words, written_) || !meets_writer(logged);
    widen(read_, logged.words);
  } else {
    if (overlap(logged.words, read_)) mark_reads();
    is_clear = claim(logged);
    widen(written_, logged.words);
  }
  if (is_clear) return true;
  mark_reads();
  log_.pop_back();
  marked_ = log_.size();
  return false;
}

template <class Visit>
void LocalShadow::each_word(const Logged& access, Visit visit) {
  if (access.is_solid) {
    for (uint64_t word = access.words.begin, end = access.words.end; word < end; ++word)
      visit(word);
    return;
  }
  const unsigned size = access.size;
  for_each_lane(access.lanes, [&](unsigned lane) {
    const unsigned offset = access.offsets[lane];
    unsigned word = offset / 4;
    do visit(word);
    while (4 * ++word < offset + size);
  });
}

bool LocalShadow::meets_writer(const Logged& read) const {
  uint8_t foreign = 0;
  each_word(read, [&foreign, writers = writers_.data(), own = read.owner](size_t word) {
    foreign |= static_cast<uint8_t>(writers[word] != kNobody && writers[word] != own);
  });
  return foreign != 0;
}

bool LocalShadow::claim(const Logged& write) {
  const Owner own = write.owner, claimant = is_store(write.stamp.kind) ? own : kUpdaters;
  uint8_t foreign = 0;
  each_word(write, [&foreign, own, claimant, writers = writers_.data(),
                    readers = readers_.data()](size_t word) {
    const Owner writer = writers[word], reader = readers[word];
    const bool is_shared = (writer != kNobody) & (writer != own) & (writer != claimant);
    foreign |= static_cast<uint8_t>(is_shared | ((reader != kNobody) & (reader != own)));
    writers[word] = is_shared ? kSeveral : writer == kNobody ? claimant : writer;
  });
  return foreign == 0;
}

void LocalShadow::mark_reads() {
  for (const Logged& access : std::span(log_).subspan(std::exchange(marked_, log_.size()))) {
    if (access.stamp.kind != AccessKind::Read) continue;
    has_readers_ = true;
    each_word(access, [readers = readers_.data(), own = access.owner](size_t word) {
      readers[word] = readers[word] == kNobody || readers[word] == own ? own : kSeveral;
    });
  }
}

void LocalShadow::flush() {
  if (!lines_) lines_ = std::make_unique<Line[]>(lines_in(size_));
  has_records_ = true;
  if (!has_one_wave_) mark_reads();
  for (Logged& access : log_) {
    each_piece(
        access.lanes, access.size, [&](unsigned lane) -> uint64_t { return access.offsets[lane]; },
        [&](const Piece& piece) {
          access.stamp.layout = piece.layout;
          lines_[piece.line / kLineSize].add(
              piece.bytes, access.stamp, [](const Stamp&) { return false; },
              [](const Stamp&, uint64_t) {});
        });
  }
  log_.clear();
  marked_ = 0;
}

Line& LocalShadow::line_at(uint64_t address) {
  if (!log_.empty() || !has_records_) flush();
  return lines_[address / kLineSize];
}

}  // namespace wavestep::vgpu
