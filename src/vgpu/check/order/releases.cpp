#include "vgpu/check/order/releases.h"

#include <algorithm>

namespace wavestep::vgpu {

Time Releases::History::add(Time covered, Time now) {
  if (covered > latest) *this = {latest, covered, now};
  return at;
}

bool Releases::History::covers(Time access, Time acquired) const {
  // Nothing is released before it happens.
  return access <= earlier ? access <= acquired : access <= latest && at <= acquired;
}

Releases::Block& Releases::block_of(uint32_t wave) {
  const std::lock_guard lock(lock_);
  Block& block = blocks_[block_number(wave)];
  block.histories.resize(size_t{kBlockWorkgroups} * (waves_per_workgroup_ + 1));
  return block;
}

std::pair<Releases::History&, Releases::History&> Releases::histories_of(Block& block,
                                                                         uint32_t wave) const {
  const uint32_t index = wave % (kBlockWorkgroups * waves_per_workgroup_);
  return {block.histories[kBlockWorkgroups + index], block.histories[index / waves_per_workgroup_]};
}

Time Releases::add(Block& block, uint32_t wave, Time own, Time others, Time now) const {
  const std::lock_guard lock(block.lock);
  const auto [of_wave, of_workgroup] = histories_of(block, wave);
  return std::max(of_wave.add(own, now), of_workgroup.add(others, now));
}

bool Releases::cover(const Stamp& access, Time acquired, bool is_from_outside) {
  std::unique_lock table(lock_);
  const auto found = blocks_.find(block_number(access.wave));
  if (found == blocks_.end()) return false;
  Block& block = found->second;
  table.unlock();
  const std::lock_guard lock(block.lock);
  const auto [of_wave, of_workgroup] = histories_of(block, access.wave);
  return of_wave.covers(access.time, acquired) ||
         (is_from_outside && of_workgroup.covers(access.time, acquired));
}

}  // namespace wavestep::vgpu
