#include "vgpu/check/memory/wave_check.h"

#include <algorithm>

#include "support/format.h"
#include "vgpu/check/memory/propagation.h"
#include "vgpu/check/memory/wording.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

std::string_view deed_of(Use::Kind kind) {
  switch (kind) {
    case Use::Kind::Branch: return "a branch depends on";
    case Use::Kind::Address: return "an address depends on";
    default: return "a stored value is computed from";
  }
}

Slots slots_of(RegisterId id, const WaveState& wave) {
  const unsigned lanes = wave.lane_count;
  if (id == amdgpu::kScc) return {kSccSlot, 1};
  if (id == amdgpu::vcc(lanes)) return {slot_of(File::Scalar, kVcc), 2};
  if (const unsigned index = id - amdgpu::vgpr(0, lanes); index < wave.vgpr_count)
    return {slot_of(File::Vector, index), 1};
  if (const unsigned index = id - amdgpu::agpr(0, lanes); index < wave.agpr_count)
    return {kFirstAgprSlot + index, 1};
  for (unsigned index = 0; index < wave.arch->sgprs; ++index) {
    if (id == amdgpu::sgpr(index)) return {slot_of(File::Scalar, index), 1};
  }
  return {};
}

}  // namespace

void WaveCheck::workgroup_began(Workgroup& workgroup) {
  auto& group = workgroup.attachments.get<Group>();
  group.follows_writes = process_.follows_writes && !workgroup.has_run;
  if (group.lds && group.lds->size() == workgroup.lds.size()) {
    group.lds->clear();
  } else {
    group.lds.emplace(workgroup.lds.size());
  }
  group.waves.resize(workgroup.waves.size());
  for (unsigned index = 0; Wave& wave : group.waves) {
    wave.registers.clear();
    wave.private_memory.forget_from(0);
    wave.suspect = {&workgroup, index++};
    wave.reported.clear();
  }
}

void WaveCheck::wave_runs(Workgroup& workgroup, unsigned index) {
  group_ = &workgroup.attachments.get<Group>();
  wave_ = &group_->waves[index];
  racing_.access.reset();
  spared_ = 0;
  bounds_.enter(wave_->suspect, workgroup.dispatch->attachments.get<CheckedDispatch>().kernel);
}

void WaveCheck::after_edit(const Edit& edit) {
  if (!edit.workgroup->is_observed) return;
  auto& group = edit.workgroup->attachments.get<Group>();
  Wave& wave = group.waves[edit.wave];
  const WaveState& state = wave.suspect.state();
  if (edit.written_register) {
    // Which lanes it has meant cannot be told.
    const Slots slots = slots_of(*edit.written_register, state);
    for (unsigned i = 0; i < slots.count; ++i) wave.registers.clear(slots.first + i);
    return;
  }
  for (uint64_t at = edit.address.offset; at < edit.address.offset + edit.size; ++at) {
    if (edit.address.space == AddressSpace::Local) {
      group.lds->write({at, at + 1});
    } else if (state.private_memory.contains(at)) {
      const uint64_t dword = (at - state.private_memory.begin) / 4;
      wave.private_memory.store(dword / state.lane_count * 4 + at % 4, 1, dword % state.lane_count,
                                {}, {});
    }
  }
}

Verdict WaveCheck::before_access(const Access& access) {
  if (access.space == Space::Global) return check_global(access);
  return access.space == Space::Local ? check_local(access) : check_private(access);
}

Verdict WaveCheck::check_global(const Access& access) {
  const AddressRange extent = access.extent();
  LaneMask left = access.addresses.lanes;
  Verdict verdict = Verdict::GoOn;
  do {
    const Territory& territory = territories_.find(access.address(std::countr_zero(left)));
    LaneMask lanes = left;
    if (!encloses(territory.range, extent)) [[unlikely]] {
      lanes = left & -left;
      for_each_lane(left, [&](unsigned lane) {
        const uint64_t address = access.address(lane);
        const bool is_alike = territory.range.empty()
                                  ? process_.allocations.territory_of(address).range.empty()
                                  : territory.range.contains(address);
        if (is_alike) lanes |= lane_bit(lane);
      });
    }
    verdict = std::max(verdict, check_territory(access, lanes, territory));
    left &= ~lanes;
  } while (left != 0);
  return verdict;
}

Verdict WaveCheck::check_territory(const Access& access, LaneMask lanes,
                                   const Territory& territory) {
  const Ruling ruling = bounds_.check_global(access, lanes, territory);
  CheckedAllocation* const allocation = territory.allocation.get();
  if (ruling.inside == 0 || allocation->live_shadow() == nullptr)
    return conclude(access, ruling, find_computed(access, lanes, wave_->registers));

  const Verdict verdict = conclude(
      access, ruling, transfer(access, ruling.inside, shadow_of(*allocation), wave_->registers));
  if (verdict == Verdict::Follow && access.instruction.coherent &&
      access.direction == Direction::Load && ruling.inside == access.addresses.lanes) {
    racing_.addresses = access.addresses;
    racing_.allocation = territory.allocation;
    racing_.access.emplace(Access{access.instruction, access.wave, access.space, access.direction,
                                  access.size, racing_.addresses, access.is_scalar,
                                  access.registers, nullptr, access.port});
  }
  return verdict;
}

void WaveCheck::after_instruction() {
  if (!racing_.access) return;
  const Access& access = *racing_.access;
  for (unsigned dword = 0; dword < access.size / 4; ++dword) {
    wave_->registers.clear(slot_of(access.registers.file, access.registers.index) + dword,
                           access.is_scalar ? kAllLanes : access.addresses.lanes);
  }
  if (access.size >= 4)
    transfer(access, access.addresses.lanes, shadow_of(*racing_.allocation), wave_->registers);
  racing_.access.reset();
}

Verdict WaveCheck::check_local(const Access& access) {
  const Ruling ruling = bounds_.check_local(access);
  if (!group_->follows_writes || ruling.inside == 0)
    return conclude(access, ruling,
                    find_computed(access, access.addresses.lanes, wave_->registers));
  return conclude(access, ruling,
                  transfer(access, ruling.inside, {*group_->lds}, wave_->registers));
}

Verdict WaveCheck::check_private(const Access& access) {
  const Ruling ruling = bounds_.check_private(access);
  if (group_->follows_writes && ruling.inside != 0)
    transfer(access, ruling.inside, wave_->private_memory, wave_->registers);
  return conclude(access, ruling, {});
}

bool WaveCheck::has_marked_result(const Access& access) const {
  if (access.direction != Direction::Load || access.registers.file == File::None) return false;
  const unsigned first = slot_of(access.registers.file, access.registers.index);
  for (unsigned dword = 0; 4 * dword < access.size; ++dword) {
    if (wave_->registers.marked()[first + dword]) return true;
  }
  return false;
}

Verdict WaveCheck::conclude(const Access& access, const Ruling& ruling, const Use& use) {
  if (ruling.overhanging != 0)
    mark_overhang(access, ruling.overhanging, ruling.end, wave_->registers);
  spared_ |= ruling.spared;
  Verdict verdict = std::max(ruling.verdict, ruling.spared != 0 ? Verdict::Spare : Verdict::GoOn);
  if (use.lanes != 0) verdict = std::max(verdict, report(use, access.instruction.address));
  return has_marked_result(access) ? std::max(verdict, Verdict::Follow) : verdict;
}

void WaveCheck::before_return(const WaveState& wave) {
  wave_->private_memory.forget_from(stack_pointer_of(wave));
}

Verdict WaveCheck::before_instruction(Execution& x, const Instruction& in) {
  const Use use = propagate(x, in, wave_->registers);
  if (use.lanes == 0) return Verdict::GoOn;
  if (use.kind == Use::Kind::Address) bounds_.excuse(in.address);
  return report(use, in.address);
}

Verdict WaveCheck::report(const Use& use, uint64_t pc) {
  if (use.origin.is_overhang) return bounds_.report_overhang(use);
  const Origin origin = use.origin.for_lane(std::countr_zero(use.lanes));

  // What one load has brought is one bug, however many uses it reaches.
  auto& reported = wave_->reported;
  const auto earlier = std::ranges::find(reported, origin.pc, [](auto& its) { return its.first; });
  if (earlier == reported.end()) {
    reported.emplace_back(origin.pc, pc);
  } else if (earlier->second != pc) {
    return Verdict::GoOn;
  }
  const auto describe = [&](findings::Finding& finding) {
    finding.what = strfmt("{} never-written bytes of {}", deed_of(use.kind), finding.kMemory);
    finding.address = {origin.address, address_space_of(origin.space)};
    if (origin.space == Space::Private) {
      finding.object = process_.facts.local_variable(origin.pc, origin.stack_pointer,
                                                     origin.frame_pointer, origin.address);
    } else if (origin.space == Space::Local) {
      finding.object = bounds_.shared_variable_at(origin.address);
    }
    if (origin.pc == pc) return;
    findings::Party& load =
        finding.others.emplace_back(wave_->suspect.party(origin.pc, origin.lane));
    load.deed = "they were read";
    // The wave's calls are those of the load only as far as they lead to the same function.
    std::vector<uint64_t>& callers = load.return_addresses;
    callers.erase(callers.begin(), std::ranges::find(callers, origin.return_address));
    if (callers.empty() && origin.return_address != 0) callers.push_back(origin.return_address);
  };
  return process_.reporter.report(findings::Kind::Uninitialized, wave_->suspect, pc, use.lanes,
                                  describe);
}

}  // namespace wavestep::vgpu
