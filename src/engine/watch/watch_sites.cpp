#include "engine/watch/watch_sites.h"

#include <algorithm>

namespace wavestep::engine {
namespace {

// An id is the watchpoint's number, the input's index, and whether that input is the subject.
uint64_t id_of(int number, size_t index, bool is_subject) {
  return static_cast<uint64_t>(number) << 32 | index << 1 | (is_subject ? 1 : 0);
}
int number_in(uint64_t id) { return static_cast<int>(id >> 32); }
bool names_subject(uint64_t id) { return (id & 1) != 0; }

bool is_same(const target::Watch& one, const target::Watch& other) {
  return one.id == other.id && one.address == other.address && one.size == other.size &&
         one.wave == other.wave;
}

}  // namespace

std::map<int, std::string> WatchSites::set(const std::vector<Wanted>& wanted) {
  std::vector<target::Watch> watches;
  for (const auto& [number, watchpoint, reads] : wanted) {
    for (size_t index = 0; const WatchInput& input : watchpoint->inputs()) {
      // Writes are always watched, so that the old value is never out of date.
      watches.push_back({.id = target::WatchId{id_of(number, index++, input.is_subject)},
                         .address = input.address,
                         .size = input.size,
                         .reads = reads && input.is_subject,
                         .writes = true,
                         .wave = watchpoint->owner().wave.id,
                         .lane = watchpoint->lane()});
    }
  }
  if (std::ranges::equal(watches, watches_, is_same)) return {};
  watches_ = std::move(watches);
  ++generation_;
  process_.gpu().set_watches(watches_);

  std::vector<target::HostWatch> on_host;
  for (const target::Watch& watch : watches_) {
    if (watch.address.space != AddressSpace::Global) continue;
    const uint64_t address = process_.gpu().host_address_of(watch.address.offset);
    on_host.push_back({static_cast<uint64_t>(watch.id), AddressRange{0, watch.size} + address,
                       watch.reads, watch.writes});
  }
  std::map<int, std::string> gaps;
  for (target::HostWatchGap& gap : process_.host().set_watches(on_host)) {
    gaps.try_emplace(number_in(gap.id), std::move(gap.explanation));
  }
  for (const target::Watch& watch : watches_) {
    const int number = number_in(static_cast<uint64_t>(watch.id));
    if (gaps.contains(number)) continue;
    if (std::optional<std::string> gap = process_.gpu().watch_gap(watch.id)) gaps[number] = *gap;
  }
  return gaps;
}

void WatchSites::forget() {
  set({});
  ++generation_;
}

void WatchSites::merge(std::vector<Touch>& touches, const Touch& touch) {
  const auto known = std::ranges::find(touches, touch.watchpoint, &Touch::watchpoint);
  if (known == touches.end()) return touches.push_back(touch);
  known->lanes |= touch.lanes;
  known->reads |= touch.reads;
  known->writes |= touch.writes;
  known->reads_or_writes |= touch.reads_or_writes;
  known->is_certain |= touch.is_certain;
}

std::vector<Touch> WatchSites::touches_in(std::span<const target::WatchedAccess> accesses) {
  std::vector<Touch> touches;
  for (const target::WatchedAccess& access : accesses) {
    const auto id = static_cast<uint64_t>(access.watch);
    const bool is_either = !access.is_certain && access.reads && access.writes;
    merge(touches, {.watchpoint = number_in(id),
                    .lanes = access.lanes,
                    .reads = access.reads && !is_either && names_subject(id),
                    .writes = access.writes && !is_either && names_subject(id),
                    .reads_or_writes = is_either && names_subject(id),
                    .is_certain = access.is_certain});
  }
  return touches;
}

std::vector<Touch> WatchSites::touches_in(std::span<const target::HostWatchHit> hits) {
  using Access = target::HostWatchHit::Access;
  std::vector<Touch> touches;
  for (const auto& [id, access] : hits) {
    merge(touches, {.watchpoint = number_in(id),
                    .lanes = lane_bit(0),
                    .reads = access == Access::Read && names_subject(id),
                    .writes = access == Access::Write && names_subject(id),
                    .reads_or_writes = access == Access::ReadOrWrite && names_subject(id)});
  }
  return touches;
}

}  // namespace wavestep::engine
