#include "vgpu/record/workgroup_image.h"

#include <algorithm>
#include <cstring>

#include "vgpu/record/pages.h"

namespace wavestep::vgpu::record {
namespace {

ByteView without_last_zeros(ByteView bytes) {
  constexpr size_t kStep = 256;
  while (!bytes.empty()) {
    const ByteView tail = bytes.last(std::min(bytes.size(), kStep));
    if (std::memcmp(tail.data(), kZeroPage.data(), tail.size()) != 0) break;
    bytes = bytes.first(bytes.size() - tail.size());
  }
  return bytes;
}

bool have_same_registers(const WaveState& one, const WaveState& other) {
  const auto same_lanes = [&](const Row& left, const Row& right) {
    return std::equal(left.begin(), left.begin() + one.lane_count, right.begin());
  };
  const size_t rows = one.vgpr_count + one.agpr_count;
  return std::equal(one.scalars.begin(), one.scalars.begin() + kDiscarded, other.scalars.begin()) &&
         one.scc == other.scc &&
         std::ranges::equal(std::span(one.rows).first(rows), std::span(other.rows).first(rows),
                            same_lanes);
}

}  // namespace

ByteSpan PrivateMemory::of(const Workgroup& workgroup, unsigned wave) const {
  if (reach == 0) return {};
  const uint64_t begin = workgroup.waves[wave].state.private_memory.begin;
  return {host + (begin - workgroup.dispatch->private_memory.begin), reach};
}

WorkgroupImage::WorkgroupImage(const Workgroup& workgroup, const PrivateMemory& memory)
    : waves(workgroup.waves.size()), lds(workgroup.lds) {
  for (unsigned i = 0; i < waves.size(); ++i) {
    Wave& wave = waves[i];
    wave.has_ended = workgroup.waves[i].phase == ResidentWave::Phase::Ended;
    if (wave.has_ended) continue;
    wave.state = workgroup.waves[i].state;
    const ByteView used = without_last_zeros(memory.of(workgroup, i));
    wave.private_memory.assign(used.begin(), used.end());
  }
}

void WorkgroupImage::restore(Workgroup& workgroup, const PrivateMemory& memory) const {
  workgroup.is_prepared = true;
  workgroup.lds = lds;
  for (unsigned i = 0; i < waves.size(); ++i) {
    if (waves[i].has_ended) continue;
    workgroup.waves[i].state = waves[i].state;
    const ByteSpan own = memory.of(workgroup, i);
    std::fill(std::ranges::copy(waves[i].private_memory, own.begin()).out, own.end(), std::byte{});
  }
}

bool WorkgroupImage::matches(const Workgroup& workgroup) const {
  for (unsigned i = 0; i < waves.size(); ++i) {
    const ResidentWave& wave = workgroup.waves[i];
    if (waves[i].has_ended != (wave.phase == ResidentWave::Phase::Ended)) return false;
    if (!waves[i].has_ended && !have_same_registers(waves[i].state, wave.state)) return false;
  }
  return lds == workgroup.lds;
}

size_t WorkgroupImage::memory() const {
  size_t total = sizeof *this + lds.size();
  for (const Wave& wave : waves) {
    total += sizeof wave + wave.state.rows.size() * sizeof(Row) +
             wave.state.calls.size() * sizeof(Call) + wave.private_memory.size();
  }
  return total;
}

void start_afresh(Workgroup& workgroup, const PrivateMemory& memory) {
  workgroup.prepare();
  std::ranges::fill(workgroup.lds, std::byte{});
  for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
    WaveState& wave = workgroup.waves[i].state;
    // The first has the work-items' ids.
    std::ranges::fill(std::as_writable_bytes(
                          std::span(wave.rows).subspan(1, wave.vgpr_count + wave.agpr_count - 1)),
                      std::byte{});
    std::ranges::fill(memory.of(workgroup, i), std::byte{});
  }
}

}  // namespace wavestep::vgpu::record
