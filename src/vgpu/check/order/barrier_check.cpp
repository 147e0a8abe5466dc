#include "vgpu/check/order/barrier_check.h"

#include <algorithm>

#include "findings/order_facts.h"
#include "support/format.h"
#include "vgpu/check/party.h"

namespace wavestep::vgpu {
namespace {

bool waits(const ResidentWave& wave) { return wave.phase == ResidentWave::Phase::AtBarrier; }

bool are_together(const WaveState& a, const WaveState& b) {
  return a.pc == b.pc &&
         std::ranges::equal(a.calls, b.calls, {}, &Call::return_address, &Call::return_address);
}

std::vector<uint64_t> stack_of(const WaveState& wave) {
  std::vector<uint64_t> stack = return_addresses_of(wave);
  stack.insert(stack.begin(), wave.pc - kBarrierSize);
  return stack;
}

findings::Party party_at_barrier(const Workgroup& workgroup, unsigned wave) {
  const WaveState& state = workgroup.waves[wave].state;
  return party_of(workgroup, wave, std::countr_zero(state.exec()) % kLanes,
                  state.pc - kBarrierSize);
}

}  // namespace

bool BarrierCheck::check(Workgroup& workgroup) {
  const std::vector<ResidentWave>& waves = workgroup.waves;
  const unsigned first = std::ranges::find_if(waves, waits) - waves.begin();
  for (unsigned i = first + 1; i < waves.size(); ++i) {
    if (waits(waves[i]) && !are_together(waves[first].state, waves[i].state) &&
        !compare(workgroup, first, i)) {
      return false;
    }
  }
  return true;
}

bool BarrierCheck::compare(Workgroup& workgroup, unsigned one, unsigned other) {
  std::vector<Stack> stacks;
  stacks.reserve(workgroup.waves.size());
  for (const ResidentWave& wave : workgroup.waves) {
    stacks.push_back(waits(wave) ? stack_of(wave.state) : Stack());
  }
  const std::lock_guard lock(mutex_);
  const std::pair<Stack, Stack> pair = std::minmax(stacks[one], stacks[other]);
  auto known = known_.find(pair);
  if (known == known_.end()) known = known_.emplace(pair, examine(workgroup, one, other)).first;
  const Mismatch& mismatch = known->second;
  if (mismatch.count == nullptr) return true;
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (stacks[i] == mismatch.extra)
      *mismatch.count += std::popcount(workgroup.waves[i].state.exec());
  }
  return false;
}

BarrierCheck::Mismatch BarrierCheck::examine(Workgroup& workgroup, unsigned one, unsigned other) {
  // The earlier barrier is the one that some waves have gone round.
  const auto position_of = [&](unsigned wave) {
    const Stack stack = stack_of(workgroup.waves[wave].state);
    return std::pair(client_.order_facts().source_path(stack.front(), std::span(stack).subspan(1)),
                     Stack(stack.rbegin(), stack.rend()));
  };
  const auto ones = position_of(one), others = position_of(other);
  if (!ones.first.empty() && ones.first == others.first) return {};
  if (others < ones) std::swap(one, other);

  const WaveState& guilty = workgroup.waves[one].state;
  findings::Finding finding{.kind = findings::Kind::Barrier,
                            .what = "waves of one block wait at different barriers",
                            .culprit = party_at_barrier(workgroup, one),
                            .others = {party_at_barrier(workgroup, other)},
                            .wave = workgroup.wave_id(one),
                            .lane = std::countr_zero(guilty.exec()) % kLanes};
  finding.others.front().deed = "another wave waits";
  const auto here = std::ranges::count_if(workgroup.waves, [&](const ResidentWave& wave) {
    return waits(wave) && are_together(wave.state, guilty);
  });
  finding.notes = {
      strfmt("{} of the block's {} waves came to this barrier.", here, workgroup.waves.size())};
  const findings::Receipt receipt = client_.add(finding);
  Mismatch mismatch{receipt.count, stack_of(guilty)};
  if (receipt.stops) workgroup.stop_for_finding(one);
  return mismatch;
}

}  // namespace wavestep::vgpu
