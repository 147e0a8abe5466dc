#include "target/dbgapi/watches.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "support/intersection.h"

namespace wavestep::target::dbgapi {
namespace {

bool overlap(AddressRange one, AddressRange other) { return !intersection(one, other).empty(); }

bool share_workgroup(const Wave& one, const Wave& other) {
  return one.dispatch == other.dispatch && one.workgroup == other.workgroup;
}

/// Nothing if the instruction does not do what the watch is for.
std::optional<WatchedAccess> access_by(const MemoryInstruction& instruction, const Watch& watch,
                                       LaneMask lanes) {
  const WatchedAccess access{watch.id, lanes, instruction.reads && watch.reads,
                             instruction.writes && watch.writes};
  return lanes != 0 && (access.reads || access.writes) ? std::optional(access) : std::nullopt;
}

}  // namespace

void Watches::set(std::span<const Watch> watches) {
  watches_.clear();
  for (const Watch& watch : watches) {
    Placed placed{watch};
    if (watch.address.space != AddressSpace::Global) {
      placed.owner = inventory_.find_wave(watch.wave);
      if (!placed.owner) continue;
    }
    placed.backing = backing_of(watch);
    watches_.push_back(std::move(placed));
  }
  apply_precision();
  are_registers_due_ = true;
  follow_runtime();
}

std::vector<AddressRange> Watches::backing_of(const Watch& watch) const {
  const uint64_t begin = watch.address.offset;
  if (watch.address.space == AddressSpace::Local) return {};
  if (watch.address.space == AddressSpace::Global) {
    const AddressRange range{begin, begin + std::min(watch.size, UINT64_MAX - begin)};
    std::vector<AddressRange> aliases =
        pins_.aliases_of(range + (pins_.host_address_of(begin) - begin));
    aliases.insert(aliases.begin(), range);
    return aliases;
  }
  const abi::AddressSpaceId space =
      HaltedWave(process_, memory_, watch.wave).architecture().address_space(watch.address.space);
  std::vector<AddressRange> pieces;
  for (uint64_t done = 0, address = 0, size = 0; done < watch.size; done += size) {
    const abi::Status status = process_.api().convert_address_space(
        watch.wave, watch.lane, space, begin + done, abi::kAddressSpaceGlobal, &address, &size);
    if (status != abi::Status::Success || size == 0) return {};
    pieces.push_back({address, address + std::min(size, watch.size - done)});
  }
  return pieces;
}

void Watches::follow_pins() {
  for (Placed& placed : watches_) {
    if (placed.owner) continue;
    const std::vector<AddressRange> before =
        std::exchange(placed.backing, backing_of(placed.watch));
    are_registers_due_ |= placed.backing != before;
  }
  follow_runtime();
}

void Watches::follow_runtime() {
  // The driver clears the registers when a runtime ends, and takes their removal for an error.
  if (std::exchange(runtimes_ended_, process_.runtimes_ended()) != process_.runtimes_ended()) {
    registers_.clear();
    are_registers_due_ = true;
  }
  if (process_.has_runtime() && std::exchange(are_registers_due_, false)) program_registers();
}

// A register that can stay is left alone: each change makes the driver stop the whole GPU, and the
// library gives up on a wave that reports a register which is no longer in use.
void Watches::program_registers() {
  const Library& library = process_.library();
  std::vector<WatchedRange> wanted;
  for (const Placed& placed : watches_) {
    for (const AddressRange& range : placed.backing) wanted.push_back({range, placed.watch.reads});
  }
  std::vector<WatchedRange> blocks =
      plan_watches(wanted, library.get<size_t>(process_.id(), abi::ProcessInfo::WatchpointCount));
  for (const Register& old : std::exchange(registers_, {})) {
    if (std::erase(blocks, old.block) != 0) {
      registers_.push_back(old);
    } else {
      library.check(process_.api().remove_watchpoint(old.id));
    }
  }
  for (const WatchedRange& block : blocks) {
    const auto& [range, reads] = block;
    abi::WatchpointId id{};
    const abi::Status status = process_.api().set_watchpoint(
        process_.id(), range.begin, range.size(),
        reads ? abi::WatchpointKind::All : abi::WatchpointKind::StoreAndRmw, &id);
    // Other processes may be using them.
    if (status == abi::Status::ErrorNoWatchpointAvailable ||
        status == abi::Status::ErrorNotSupported) {
      break;
    }
    library.check(status);
    registers_.push_back({id, block,
                          AddressRange{0, library.get<uint64_t>(id, abi::WatchpointInfo::Size)} +
                              library.get<uint64_t>(id, abi::WatchpointInfo::Address)});
  }
}

std::optional<std::string> Watches::gap(WatchId id) const {
  const auto is_covered = [&](AddressRange range) {
    while (!range.empty()) {
      const auto found = std::ranges::find_if(
          registers_, [&](const Register& it) { return it.range.contains(range.begin); });
      if (found == registers_.end()) return false;
      range.begin = found->range.end;
    }
    return true;
  };
  for (const auto& [watch, owner, backing] : watches_) {
    if (watch.id != id || are_registers_due_) continue;
    if (watch.address.space == AddressSpace::Local) {
      return "A GPU cannot watch shared memory, so the workgroup will be single-stepped, which is "
             "slow.";
    }
    if (backing.empty() || !std::ranges::all_of(backing, is_covered)) {
      return "The GPU has no watch register left for it, so kernels and copies are not watched.";
    }
    const std::vector<Queue> queues = inventory_.queues();
    if (!owner && std::ranges::count(queues, Queue::Type::Dma, &Queue::type) != 0) {
      return "Copies by the GPU's DMA engines are not seen. Start the program with "
             "HSA_ENABLE_SDMA=0 to have kernels make them.";
    }
    if (!is_precise_) {
      return "This GPU has no precise memory reporting. Its waves stop some way after an access, "
             "and "
             "one that ends first is missed.";
    }
  }
  return std::nullopt;
}

void Watches::want_precision(bool is_wanted) {
  wants_precision_ = is_wanted;
  apply_precision();
}

void Watches::apply_precision() {
  using enum abi::MemoryPrecision;
  const Library& library = process_.library();
  const auto best =
      library.get<abi::MemoryPrecision>(process_.id(), abi::ProcessInfo::PreciseMemorySupported);
  is_precise_ = (wants_precision_ || !watches_.empty()) && best == Precise;
  library.check(process_.api().set_memory_precision(process_.id(), is_precise_ ? Precise : None));
}

std::optional<WatchedAccess> Watches::judge(const Placed& placed, const HaltedWave& wave,
                                            const std::optional<Access>& access,
                                            AddressRange block) const {
  const Watch& watch = placed.watch;
  const bool is_private = placed.owner.has_value();
  LaneMask suspects = wave.active_lanes();
  if (watch.address.space == AddressSpace::PrivateLane) suspects &= lane_bit(watch.lane);
  if (access && access->parts && watch.address.space != AddressSpace::PrivateWave) {
    LaneMask lanes = access->lanes_touching(watch.address, watch.size);
    for (const AddressRange& range : placed.backing) {
      lanes |= access->lanes_touching({range.begin}, range.size());
    }
    lanes &= suspects;
    const std::optional<WatchedAccess> found = access_by(access->instruction, watch, lanes);
    if (found || is_precise_) return found;
  }
  if (!access || !is_precise_) {
    return WatchedAccess{watch.id, wave.active_lanes(), watch.reads, true, false};
  }
  // A small block of private memory holds the same word of neighbouring lanes, and nothing else.
  const bool is_scratch = access->instruction.kind == MemoryInstruction::Kind::Scratch;
  std::optional<WatchedAccess> found = access_by(access->instruction, watch, suspects);
  if (found) found->is_certain = is_private && is_scratch && block.size() <= 2 * kSmallestBlock;
  return found;
}

std::optional<WaveStop> Watches::explain_hit(const HaltedWave& wave) const {
  const auto list = wave.get<abi::WatchpointList>(abi::WaveInfo::Watchpoints);
  const std::vector<abi::WatchpointId> hit = Library::adopt(list.watchpoint_ids, list.count);
  const std::optional<Access> access = Access::last(wave);
  WaveStop stop{.wave = wave.id(), .reason = WaveStopReason::Watch, .is_late = true};
  for (const Placed& placed : watches_) {
    if (placed.owner && placed.owner->id != wave.id()) continue;
    const auto block = std::ranges::find_if(registers_, [&](const Register& it) {
      return std::ranges::count(hit, it.id) != 0 &&
             std::ranges::any_of(placed.backing, std::bind_front(overlap, it.range));
    });
    if (block == registers_.end()) continue;
    if (const std::optional<WatchedAccess> found = judge(placed, wave, access, block->range)) {
      stop.accesses.push_back(*found);
      if (access && (is_precise_ || found->is_certain)) stop.culprit = access->pc;
    }
  }
  return stop.accesses.empty() ? std::nullopt : std::optional(stop);
}

uint64_t Watches::address_of(WatchId id) const {
  const auto found = std::ranges::find(watches_, id, [](const Placed& it) { return it.watch.id; });
  return found != watches_.end() ? found->watch.address.offset : 0;
}

bool Watches::needs_steps_of(WaveId wave) const {
  return std::ranges::any_of(watches_, [&](const Placed& placed) {
    if (placed.watch.address.space != AddressSpace::Local) return false;
    const std::optional<Wave> found = inventory_.find_wave(wave);
    return found && share_workgroup(*found, *placed.owner);
  });
}

std::optional<WaveStop> Watches::foresee(const HaltedWave& wave) const {
  const std::optional<Access> access = Access::next(wave);
  if (!access || !access->parts) return std::nullopt;
  const Wave description = inventory_.find_wave(wave.id()).value();
  WaveStop stop{
      .wave = wave.id(), .reason = WaveStopReason::Watch, .is_late = true, .culprit = access->pc};
  for (const auto& [watch, owner, backing] : watches_) {
    if (watch.address.space != AddressSpace::Local || !share_workgroup(description, *owner))
      continue;
    const LaneMask lanes = access->lanes_touching(watch.address, watch.size);
    if (const auto found = access_by(access->instruction, watch, lanes)) {
      stop.accesses.push_back(*found);
    }
  }
  return stop.accesses.empty() ? std::nullopt : std::optional(stop);
}

bool Watches::has_mortals() const {
  return std::ranges::any_of(watches_, [](const Placed& it) { return it.owner.has_value(); });
}

std::vector<WatchId> Watches::take_ended(std::span<const WaveId> waves) {
  std::vector<WatchId> ended;
  std::erase_if(watches_, [&](const Placed& placed) {
    const auto keeps_it = [&](WaveId id) {
      if (placed.watch.address.space != AddressSpace::Local) return id == placed.owner->id;
      const std::optional<Wave> wave = inventory_.find_wave(id);
      return wave && share_workgroup(*wave, *placed.owner);
    };
    if (!placed.owner || std::ranges::any_of(waves, keeps_it)) return false;
    ended.push_back(placed.watch.id);
    return true;
  });
  return ended;
}

}  // namespace wavestep::target::dbgapi
