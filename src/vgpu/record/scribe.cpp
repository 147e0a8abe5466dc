#include "vgpu/record/scribe.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "vgpu/record/planting.h"

namespace wavestep::vgpu::record {
namespace {

// These two bound the time that it takes to replay an epoch.
constexpr Tick kMostInstructions = 1 << 18;
constexpr size_t kMostGrowth = size_t{16} << 20;
/// Less is not worth the system calls.
constexpr size_t kLeastRelease = size_t{1} << 20;

/// For each wave. A kernel that calls through a pointer has a megabyte, and uses a fiftieth.
constexpr uint64_t kFirstReach = 16384;

}  // namespace

std::optional<Window> Scribe::CodeMemory::translate(uint64_t address) {
  const Region* const region = memory_.region_at(address);
  return region != nullptr ? std::optional(Window{region->range()}) : std::nullopt;
}

Scribe::Scribe(Machine& machine, size_t memory_limit) : machine_(machine) {
  history_.begin_epoch();
  set_memory_limit(memory_limit);
}

void Scribe::set_memory_limit(size_t bytes) {
  memory_limit_ = bytes;
  // The rest is for the two replays, each of which may need as much as an epoch has taken.
  most_per_epoch_ = std::min(bytes / 16, kMostGrowth);
  budget_ = bytes - 3 * most_per_epoch_;
  memory_.set_budget(budget_);
  if (history_.memory() > budget_) seal();
  history_.shrink_to(budget_);
}

void Scribe::begin_epoch() {
  history_.begin_epoch().code_edition = code_state_.invalidations;
  memory_.begin_epoch();
  is_epoch_over_ = false;
  running_ = nullptr;
}

void Scribe::end_epoch_if_due() {
  const Epoch& epoch = history_.current();
  if (is_epoch_over_ || epoch.end - epoch.begin >= kMostInstructions ||
      history_.growth() >= most_per_epoch_) [[unlikely]] {
    growth_since_release_ += history_.growth();
    begin_epoch();
    history_.shrink_to(budget_);
    if (history_.has_forgotten() &&
        growth_since_release_ >= std::max(most_per_epoch_, kLeastRelease)) {
      growth_since_release_ = 0;
      release_spare_memory(most_per_epoch_);
    }
  }
}

Tick Scribe::seal() {
  if (is_epoch_over_ || !history_.current().participants.empty()) begin_epoch();
  return history_.current().end;
}

uint64_t Scribe::note_clock(uint64_t time) {
  history_.current().clocks.push_back(time);
  history_.charge(sizeof time);
  return time;
}

void Scribe::dispatch_began(const RunningDispatch& live) {
  PastDispatch& dispatch = history_.add_dispatch(live);
  if (const AddressRange range = live.private_memory; !range.empty()) {
    const Window window = machine_.memory.translate(range.begin).value();
    PrivateMemory& memory = dispatch.private_memory;
    memory = {window.host + (range.begin - window.range.begin),
              live.launch.private_bytes_per_wave()};
    if (memory.reach > kFirstReach && live.occupied_slots == 0 &&
        madvise(memory.host, range.size(), MADV_REMOVE) == 0) {
      memory.reach = kFirstReach;
    }
    memory_.revoke_windows();
  }
  for (const std::unique_ptr<Workgroup>& workgroup : live.resident) {
    if (workgroup->has_run) history_.add_resident(*workgroup);
  }
  begin_epoch();
  // A recording that begins in the middle of dispatches begins with them.
  if (live.occupied_slots != 0) history_.shrink_to(0);
  dispatch.began = history_.current().begin;
  dispatch.first_epoch = history_.current().number;
  if (!live.belongs_to_runtime) memory_.look_around();
  history_.shrink_to(budget_);
}

void Scribe::dispatch_ended(const RunningDispatch& live) {
  for (const std::unique_ptr<Workgroup>& workgroup : live.resident) {
    before_edit(*workgroup);
    history_.remove_resident(workgroup->id());
  }
  running_ = nullptr;
  history_.end_dispatch(*history_.current().dispatch_of(live.first_wave));
  if (!live.private_memory.empty()) memory_.revoke_windows();
}

void Scribe::follow_code() {
  const CodeCache::State state = machine_.code.state();
  plant(code_, state.breakpoints);
  if (state.invalidations != code_state_.invalidations) {
    code_.invalidate();
    is_epoch_over_ = true;
  }
  code_state_ = state;
}

void Scribe::enter(Workgroup& workgroup) {
  if (machine_.code.changes() != code_state_.changes) [[unlikely]]
    follow_code();
  end_epoch_if_due();
  if (history_.find_resident(workgroup.id()) != nullptr) return;
  History::Resident& resident = history_.add_resident(workgroup);
  const bool is_fresh = !workgroup.is_prepared;
  if (is_fresh) start_afresh(workgroup, resident.dispatch->private_memory);
  join(resident, true, is_fresh);
}

void Scribe::join(History::Resident& resident, bool is_new, bool is_fresh) {
  Epoch& epoch = history_.current();
  running_ = &resident;
  if (std::exchange(resident.joined_in, epoch.number) == epoch.number) return;
  resident.participant = epoch.participants.size();
  epoch.participants.push_back({resident, is_fresh, is_new, epoch.end});
  history_.charge(sizeof(Participant));
  if (!is_fresh) history_.add_image(resident);
  history_.shrink_to(budget_);
}

void Scribe::wave_runs(const Workgroup& workgroup, unsigned wave) {
  end_epoch_if_due();
  if (running_ == nullptr || running_->live != &workgroup) {
    join(*history_.find_resident(workgroup.id()), false, false);
  }
  memory_.set_wave(*running_->dispatch, workgroup.waves[wave].state);
}

void Scribe::wave_ran(const Workgroup& workgroup, unsigned wave, const RunResult& result) {
  Epoch& epoch = history_.current();
  // A wave that stops like this may change in ways that no instruction accounts for.
  is_epoch_over_ = result.reason > StopReason::Watchpoint;
  epoch.ends_in_fault = result.reason == StopReason::MemoryFault;
  if (result.executed == 0) return;

  if (epoch.slices.empty() || epoch.slices.back().participant != running_->participant ||
      epoch.slices.back().wave != wave) {
    Slice& fresh = epoch.slices.emplace_back();
    fresh.participant = running_->participant;
    fresh.wave = wave;
    history_.charge(sizeof fresh);
  }
  Slice& slice = epoch.slices.back();
  slice.length += result.executed;
  slice.ends_by_itself = result.reason == StopReason::Barrier || result.reason == StopReason::Ended;
  slice.check = memory_.check_of(workgroup.waves[wave].state);
  epoch.end += result.executed;
  if (result.spared != 0) {
    epoch.sparings.push_back({epoch.end - 1, result.spared});
    history_.charge(sizeof(Sparing));
  }

  if (result.reason != StopReason::Ended) return;
  if (std::ranges::count(workgroup.waves, ResidentWave::Phase::Ended, &ResidentWave::phase) + 1 ==
      std::ssize(workgroup.waves)) {
    history_.remove_resident(std::exchange(running_, nullptr)->id);
  }
}

void Scribe::before_edit(const Workgroup& workgroup) {
  // The debugger may write anywhere in a stack.
  PastDispatch& dispatch = *history_.current().dispatch_of(workgroup.id());
  dispatch.private_memory.reach = dispatch.shape.launch.private_bytes_per_wave();
  History::Resident* const resident = history_.find_resident(workgroup.id());
  if (resident == nullptr) return;
  begin_epoch();
  join(*resident, false, false);
  is_epoch_over_ = true;
}

void Scribe::before_edit(AddressRange range) {
  begin_copy({.to = side_at(range.begin), .size = range.size(), .is_debuggers = true}, false);
}

PastCopy::Side Scribe::side_at(uint64_t address) {
  return {address, machine_.memory.host_address_of(address)};
}

void Scribe::before_copy(const Copy& copy) {
  const auto from = copy.from ? std::optional(side_at(*copy.from)) : std::nullopt;
  begin_copy({side_at(copy.to), from, copy.size}, copy.continues);
}

void Scribe::begin_copy(const PastCopy& copy, bool continues) {
  if (!continues || history_.growth() >= most_per_epoch_) {
    // The host's stores that are found now go into the first of the two.
    seal();
    begin_epoch();
  }
  history_.current().copies.push_back(copy);
  history_.charge(sizeof copy);
  is_epoch_over_ = true;
  copy_target_.reset();
  const bool is_kept = copy.to.address == copy.to.host_address;
  if (is_kept && 2 * (copy.size + copy.size / 8) > budget_) return;
  copy_target_ = AddressRange{0, copy.size} + copy.to.address;
  memory_.keep_pages(*copy_target_);
}

void Scribe::after_copy() {
  if (copy_target_) return memory_.take_copied_pages(*copy_target_);
  // What it has overwritten does not fit, so nothing before it can be shown.
  begin_epoch();
  history_.shrink_to(0);
}

void Scribe::mapped(const Mapping& mapping) {
  if (!machine_.memory.has_xnack()) return;
  history_.end_regions(mapping.window.range);  // The pieces of the gap that was there.
  memory_.revoke_windows();
  is_epoch_over_ = true;
}

void Scribe::before_unmapping(const Mapping& mapping) {
  // Even one that the GPU never used, lest the past show what takes its place.
  memory_.region_at(mapping.window.range.begin);
  history_.end_regions(mapping.window.range);
  memory_.revoke_windows();
  is_epoch_over_ = true;
}

}  // namespace wavestep::vgpu::record
