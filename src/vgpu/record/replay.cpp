#include "vgpu/record/replay.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu::record {
namespace {

using Phase = ResidentWave::Phase;

/// With this much more than it needs, the interpreter runs all of a slice at full speed.
constexpr uint64_t kSlack = 129;

void end(ResidentWave& wave) {
  wave.phase = Phase::Ended;
  wave.standing = ResidentWave::Standing::Gone;
}

}  // namespace

Replay::Replay(History& history, Machine& live)
    : history_(history),
      memory_(history, live.memory),
      machine_(live.arch, *this),
      interpreter_(memory_, machine_.code, *this) {
  machine_.memory.set_xnack(true);  // So that every address leads to `read_host`.
}

uint64_t Replay::real_time_clock() {
  return next_clock_ < epoch_->clocks.size() ? epoch_->clocks[next_clock_++] : 0;
}

void Replay::load(const Epoch& epoch) {
  epoch_ = nullptr;
  for (const uint64_t address : std::exchange(mapped_, {})) machine_.memory.unmap(address);
  memory_.load(epoch);
  for (const PastDispatch* dispatch : epoch.dispatches) {
    const Window window{dispatch->shape.private_memory, memory_.private_memory(*dispatch).host};
    if (window.host != nullptr && machine_.memory.map({window})) {
      mapped_.push_back(window.range.begin);
    }
  }
  if (std::exchange(code_edition_, epoch.code_edition) != epoch.code_edition) {
    machine_.code.invalidate();
  }
  members_.clear();
  participants_.assign(epoch.participants.size(), nullptr);
  epoch_ = &epoch;
  now_ = epoch.begin;
  slice_ = next_clock_ = next_sparing_ = done_in_slice_ = 0;
  passed_ = Passed::Nothing;
}

void Replay::go_to(Tick tick) {
  if (epoch_ == nullptr || tick < now_ || tick > epoch_->end) load(history_.epoch_at(tick));
  if (tick != now_) run(tick, {}, nullptr);
}

Replay::Member& Replay::member(const Seat& seat, bool is_fresh) {
  const auto [entry, is_new] = members_.try_emplace(seat.id, Member{seat, is_fresh});
  if (!is_new) return entry->second;
  if (spare_workgroups_.empty()) spare_workgroups_.push_back(std::make_unique<Workgroup>());
  Workgroup& workgroup = *(entry->second.workgroup = std::move(spare_workgroups_.back()));
  spare_workgroups_.pop_back();

  RunningDispatch& dispatch = seat.dispatch->shape;
  workgroup.dispatch = &dispatch;
  workgroup.attachments.clear();
  workgroup.private_slot = seat.private_slot;
  workgroup.become((seat.id - dispatch.first_wave) / dispatch.launch.waves_per_workgroup());
  if (is_fresh) return entry->second;
  const WorkgroupImage* const image = history_.image_from(seat.id, epoch_->number);
  const Workgroup* const live = image == nullptr ? history_.find_resident(seat.id)->live : nullptr;
  for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
    if (image != nullptr ? image->waves[i].has_ended : live->waves[i].phase == Phase::Ended) {
      end(workgroup.waves[i]);
    }
  }
  return entry->second;
}

Workgroup& Replay::bring_to_life(Member& member) {
  Workgroup& workgroup = *member.workgroup;
  if (workgroup.is_prepared) return workgroup;
  const Seat& seat = member.seat;
  const PrivateMemory memory = memory_.private_memory(*seat.dispatch);
  if (member.is_fresh) {
    start_afresh(workgroup, memory);
  } else if (const WorkgroupImage* const image = history_.image_from(seat.id, epoch_->number)) {
    image->restore(workgroup, memory);
  } else {
    WorkgroupImage(*history_.find_resident(seat.id)->live, seat.dispatch->private_memory)
        .restore(workgroup, memory);
  }
  return workgroup;
}

Replay::Member* Replay::find_member(uint64_t wave) {
  const PastDispatch* const dispatch = epoch_->dispatch_of(wave);
  if (dispatch == nullptr) return nullptr;
  const uint64_t id = dispatch->shape.workgroup_of(wave);
  if (const auto known = members_.find(id); known != members_.end()) return &known->second;
  const std::vector<Seat>& residents = *epoch_->residents;
  const auto resident = std::ranges::lower_bound(residents, id, {}, &Seat::id);
  if (resident != residents.end() && resident->id == id) return &member(*resident, false);
  const std::optional<uint32_t> index = epoch_->participant_with(wave);
  if (!index || epoch_->participants[*index].joined > now_) return nullptr;
  return &member(epoch_->participants[*index], epoch_->participants[*index].is_fresh);
}

std::optional<WaveHandle> Replay::find_wave(uint64_t id) {
  Member* const found = find_member(id);
  if (found == nullptr || !found->workgroup) return std::nullopt;
  const unsigned index = id - found->seat.id;
  const std::vector<ResidentWave>& waves = found->workgroup->waves;
  if (index >= waves.size() || waves[index].phase == Phase::Ended) return std::nullopt;
  return WaveHandle{&bring_to_life(*found), index};
}

std::vector<const Workgroup*> Replay::workgroups() {
  for (const Seat& resident : *epoch_->residents) member(resident, false);
  for (const Participant& participant : epoch_->participants) {
    if (participant.joined <= now_) member(participant, participant.is_fresh);
  }
  std::vector<const Workgroup*> list;
  for (const auto& [id, known] : members_) {
    if (known.workgroup) list.push_back(known.workgroup.get());
  }
  return list;
}

std::vector<const RunningDispatch*> Replay::dispatches() const {
  std::vector<const RunningDispatch*> list;
  for (const PastDispatch* dispatch : epoch_->dispatches) {
    if (now_ < dispatch->ended) list.push_back(&dispatch->shape);
  }
  return list;
}

WaveHandle Replay::next_to_run() {
  const Slice& slice = epoch_->slices[slice_];
  Member*& runner = participants_[slice.participant];
  if (runner == nullptr) {
    const Participant& participant = epoch_->participants[slice.participant];
    runner = &member(participant, participant.is_fresh);
  }
  if (!runner->workgroup || runner->workgroup->waves[slice.wave].phase == Phase::Ended) {
    diverge(strfmt("wave {} has ended too soon", runner->seat.id + slice.wave));
  }
  return {&bring_to_life(*runner), slice.wave};
}

std::optional<Replay::Halt> Replay::run(Tick until, const Quarry& quarry, const WatchSet* watches) {
  while (now_ < until) {
    const WaveHandle wave = next_to_run();
    const uint64_t workgroup = epoch_->participants[epoch_->slices[slice_].participant].id;
    const bool is_sought = !quarry.only_wave || *quarry.only_wave == workgroup + wave.index;
    const bool passes_watch = passed_ == Passed::Watch;
    post(is_sought ? quarry.lookout : nullptr);
    if (lookout_ != nullptr) lookout_->wave_runs(*wave.workgroup, wave.index);
    const RunResult result = execute(
        wave, passes_watch ? now_ + 1 : until,
        {is_sought && !passes_watch ? watches : nullptr, workgroup, workgroup + wave.index});
    account_for(result, wave);
    if (result.reason == StopReason::Watchpoint) {
      passed_ = Passed::Watch;
      const std::span<const WatchHit> hits = interpreter_.watch_hits();
      return Halt{wave, {hits.begin(), hits.end()}};
    }
    if (result.reason == StopReason::Finding) {
      passed_ = Passed::Breakpoint;
      return Halt{wave};
    }
    if (result.reason == StopReason::Breakpoint) {
      passed_ = Passed::Breakpoint;
      if (is_sought && quarry.has_breakpoints && !wave.workgroup->dispatch->belongs_to_runtime &&
          !(quarry.passes_breakpoint && quarry.passes_breakpoint(*wave.workgroup, wave.index))) {
        return Halt{wave};
      }
    }
  }
  return std::nullopt;
}

void Replay::post(TurnObserver* lookout) {
  if (std::exchange(lookout_, lookout) == lookout) return;
  std::vector<InstructionObserver*> observers;
  if (lookout != nullptr) lookout->add_instruction_observers(observers);
  interpreter_.observe(observers);
}

RunResult Replay::execute(WaveHandle wave, Tick until, const Watching& watching) {
  const Slice& slice = epoch_->slices[slice_];
  WaveState& state = wave.wave().state;
  const FirstBreakpoint first =
      passed_ == Passed::Nothing ? FirstBreakpoint::Stop : FirstBreakpoint::Ignore;
  if (passed_ == Passed::Nothing) state.shown_at = 0;  // It was the live wave that stopped there.
  const auto run = [&](uint64_t budget) {
    return interpreter_.run(state, wave.workgroup->lds, budget, first, watching);
  };

  if (next_sparing_ < epoch_->sparings.size()) [[unlikely]] {
    const Sparing& sparing = epoch_->sparings[next_sparing_];
    if (sparing.tick == now_) {
      const std::optional<Instruction> in = machine_.code.decode_at(state.pc);
      const LaneMask exec = state.exec();
      state.set_exec(exec & ~sparing.lanes);
      const bool is_scalar = in && in->operation->movement.route == Route::Scalar;
      if (is_scalar) skip_instruction(state);
      const RunResult result = is_scalar ? RunResult{.executed = 1} : run(1);
      state.set_exec(exec);
      next_sparing_ += result.executed;
      return result;
    }
    until = std::min(until, sparing.tick);
  }

  const uint64_t rest = slice.length - done_in_slice_;
  RunResult result =
      run(until - now_ < rest ? until - now_ : rest + (slice.ends_by_itself ? kSlack : 0));
  // The slice shows that it was let in at a barrier of the whole grid.
  if (result.reason == StopReason::Yield && std::exchange(state.awaited_round, 0) != 0) {
    skip_instruction(state);
    ++result.executed;
  }
  return result;
}

void Replay::skip_instruction(WaveState& wave) {
  wave.pc = machine_.code.decode_at(wave.pc).value().next_address();
}

void Replay::account_for(const RunResult& result, WaveHandle wave) {
  const Slice& slice = epoch_->slices[slice_];
  const WaveState& state = wave.wave().state;
  const auto differ = [&](std::string_view how) {
    diverge(strfmt("wave {} {}, by pc {:#x}", wave.workgroup->wave_id(wave.index), how, state.pc));
  };
  if (result.reason > StopReason::Finding) differ("has faulted");
  if (result.executed == 0) return;
  if (result.executed > slice.length - done_in_slice_) differ("has gone another way");
  now_ += result.executed;
  done_in_slice_ += result.executed;
  passed_ = Passed::Nothing;
  if (result.reason == StopReason::Ended) end(wave.wave());
  if (done_in_slice_ != slice.length) return;

  const bool is_last = slice_ + 1 == epoch_->slices.size();
  if (slice.check != memory_.check_of(state) && !(is_last && epoch_->ends_in_fault)) {
    differ("has gone another way or used other data");
  }
  if (result.reason == StopReason::Ended && wave.workgroup->has_ended()) {
    spare_workgroups_.push_back(std::move(participants_[slice.participant]->workgroup));
  }
  ++slice_;
  done_in_slice_ = 0;
  if (is_last && !epoch_->ends_in_fault) check_end_of_epoch();
}

void Replay::check_end_of_epoch() {
  if (const std::optional<uint64_t> page = memory_.find_wrong_page()) {
    diverge(strfmt("the page at {:#x} holds other data", *page));
  }
  for (const Member* participant : participants_) {
    if (participant == nullptr || !participant->workgroup) continue;
    const WorkgroupImage* image = history_.image_from(participant->seat.id, epoch_->number + 1);
    if (image != nullptr && !image->matches(*participant->workgroup)) {
      diverge(strfmt("the workgroup of wave {} has other registers or local memory",
                     participant->seat.id));
    }
  }
}

void Replay::diverge(std::string_view how) {
  unload();
  fail(
      "The replay differs from the recording at moment {}: {}.\n"
      "That part of the history cannot be shown. This is a bug in Wavestep.",
      now_, how);
}

void Replay::date_inputs(Epoch& epoch) {
  Tick tick = epoch.begin;
  for (size_t index = 0; index < epoch.inputs.size(); ++index) {
    Input& input = epoch.inputs[index];
    if (input.is_dated) return;
    if (index == 0 || memory_.inputs_taken() <= index) {
      go_to(std::max(index == 0 ? epoch.begin : now_, input.tick));
      for (tick = now_; now_ < epoch.end && memory_.inputs_taken() <= index; go_to(now_ + 1)) {
        tick = now_;
      }
    }
    input.tick = memory_.inputs_taken() > index ? tick : epoch.end;
    input.is_dated = true;
  }
}

}  // namespace wavestep::vgpu::record
