#include "vgpu/check/party.h"

#include <algorithm>

namespace wavestep::vgpu {

Grid::Grid(const RunningDispatch& dispatch)
    : entry_(dispatch.launch.entry()),
      first_wave_(dispatch.first_wave),
      ring_(dispatch.ring),
      packet_(dispatch.launch.packet().index),
      size_(dispatch.launch.grid()),
      workgroup_size_(dispatch.launch.workgroup_size()),
      waves_per_workgroup_(dispatch.launch.waves_per_workgroup()),
      lane_count_(dispatch.launch.lane_count()) {}

findings::Party Grid::work_item(uint64_t workgroup, unsigned wave, unsigned lane) const {
  const uint64_t wave_id = first_wave_ + workgroup * waves_per_workgroup_ + wave;
  Extent3 block{}, thread{};
  unsigned item = wave * lane_count_ + lane;
  for (size_t axis = 0; axis < block.size(); ++axis) {
    const uint64_t full = workgroup_size_[axis], count = (size_[axis] + full - 1) / full;
    block[axis] = workgroup % count;
    workgroup /= count;
    const uint64_t length = std::min(full, size_[axis] - block[axis] * full);
    thread[axis] = item % length;
    item /= length;
  }
  return {.kernel_entry = entry_,
          .block = block,
          .thread = thread,
          .wave = wave_id,
          .lane = lane,
          .ring = ring_,
          .packet = packet_};
}

std::vector<uint64_t> return_addresses_of(const WaveState& wave) {
  std::vector<uint64_t> addresses(wave.calls.size());
  std::ranges::transform(wave.calls, addresses.rbegin(), &Call::return_address);
  return addresses;
}

findings::Party party_of(const Workgroup& workgroup, unsigned wave, unsigned lane, uint64_t pc) {
  findings::Party party = Grid(*workgroup.dispatch).work_item(workgroup.index, wave, lane);
  party.pc = pc;
  party.return_addresses = return_addresses_of(workgroup.waves[wave].state);
  return party;
}

}  // namespace wavestep::vgpu
