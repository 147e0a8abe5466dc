#include "vgpu/check/order/hang_watch.h"

#include <utility>

namespace wavestep::vgpu {
namespace {

using Phase = ResidentWave::Phase;

bool is_stuck(const WorkgroupSpins::Wave& wave, uint64_t epoch) {
  return wave.stuck_in == epoch && wave.spin.is_suspect();
}

}  // namespace

void HangWatch::begin(const Workgroup& workgroup, WorkgroupSpins& spins) {
  spins.waves.clear();
  spins.waves.resize(workgroup.waves.size());
  hangs_.workgroup_began();
}

bool HangWatch::follow(const Access& access) {
  spin_->access(access, device_.machine.memory);
  return spin_->is_suspect() && is_culprit() && spin_->poll() &&
         spin_->poll()->pc == access.instruction.address && hangs_.report();
}

void HangWatch::take_note(Spin::News news) {
  WorkgroupSpins::Wave& wave = spins_->waves[index_];
  // It may have written anything until now.
  if (news == Spin::News::Suspected) hangs_.note_news();
  const uint64_t epoch = hangs_.epoch();
  if (std::exchange(wave.circling_since, epoch) != epoch) return;
  wave.stuck_in = epoch;
  if (is_culprit() && !spin_->poll() && hangs_.report()) workgroup_->stop_for_finding(index_);

  // What a debugger holds back may be what the others wait for.
  const Supervision& supervision = *workgroup_->dispatch->supervision;
  if (supervision.holds_launches || supervision.confinement) return;
  if (spins_->declared_in == epoch || !is_workgroup_stuck(epoch)) return;
  spins_->declared_in = epoch;
  std::vector<Waiter> waiters;
  for (unsigned i = 0; i < workgroup_->waves.size(); ++i) {
    if (workgroup_->waves[i].phase != Phase::Ended) waiters.push_back(describe(i, epoch));
  }
  hangs_.declare(epoch, std::move(waiters));
}

bool HangWatch::is_workgroup_stuck(uint64_t epoch) const {
  bool some_wait = false, barrier_stays_shut = false;
  for (unsigned i = 0; i < workgroup_->waves.size(); ++i) {
    const WorkgroupSpins::Wave& wave = spins_->waves[i];
    const Phase phase = workgroup_->waves[i].phase;
    if (phase == Phase::Stopped) return false;
    if (is_stuck(wave, epoch)) {
      barrier_stays_shut |= !wave.spin.passes_barrier();
    } else if (phase == Phase::AtBarrier) {
      some_wait = true;
    } else if (phase != Phase::Ended) {
      return false;
    }
  }
  return !some_wait || barrier_stays_shut;
}

Waiter HangWatch::describe(unsigned wave, uint64_t epoch) {
  const WaveState& state = workgroup_->waves[wave].state;
  const bool spins = is_stuck(spins_->waves[wave], epoch);
  const Poll* const poll = spins ? spins_->waves[wave].spin.poll() : nullptr;
  const LaneMask lanes = poll ? poll->lanes : state.exec();
  Waiter waiter{.wave = workgroup_->wave_id(wave),
                .lane = std::countr_zero(lanes) % kLanes,
                .work_items = static_cast<unsigned>(std::popcount(lanes)),
                .spins = spins,
                .is_at_barrier = !spins || state.awaited_round != 0};
  waiter.party = party_of(*workgroup_, wave, waiter.lane, state.pc - (spins ? 0 : kBarrierSize));
  if (!poll) return waiter;

  waiter.party.pc = poll->pc;
  waiter.party.return_addresses = poll->return_addresses;
  waiter.rank = poll->rank;
  waiter.address = poll->address;
  waiter.value = poll->value;
  if (const std::optional<Stamp> write = detector_.last_writer(poll->address)) {
    waiter.last_writer = device_.reports.party_of(*write, poll->address);
    const Work& work = *workgroup_->dispatch->attachments.get<DispatchOrder>().work;
    waiter.awaits_own_lane =
        write->kind == AccessKind::Update && write->work == work.number &&
        write->wave == waiter.wave - workgroup_->dispatch->first_wave &&
        !has_lane(lanes, write->layout.lane_at(poll->address.offset % kLineSize));
  }
  return waiter;
}

}  // namespace wavestep::vgpu
