#include "vgpu/debug_trap/saved_queue.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>
#include <utility>

#include "support/intersection.h"

namespace wavestep::vgpu {
namespace {

namespace cs = context_save;
using Standing = ResidentWave::Standing;

bool has_wave(uint32_t mask, unsigned wave) { return (mask >> wave & 1) != 0; }

template <class Test>
uint32_t waves_where(const Workgroup& workgroup, Test test) {
  uint32_t mask = 0;
  for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
    mask |= (test(workgroup.waves[i]) ? 1U : 0U) << i;
  }
  return mask;
}

uint32_t remaining_waves(const Workgroup* workgroup) {
  if (workgroup == nullptr) return 0;
  return waves_where(*workgroup,
                     [](const ResidentWave& wave) { return wave.standing != Standing::Gone; });
}

template <class Byte>
std::span<Byte> part_of(std::span<Byte> area, AddressRange offsets) {
  return area.subspan(offsets.begin, offsets.size());
}

}  // namespace

void SavedQueue::follow(const RunningDispatch* dispatch) {
  const uint64_t id = dispatch != nullptr ? dispatch->id : 0;
  if (std::exchange(dispatch_, id) == id) return;
  trap_states_.clear();
  groups_.clear();
  order_.clear();
}

TrapState& SavedQueue::trap_state(const Workgroup& workgroup, unsigned wave) {
  follow(workgroup.dispatch);
  const auto [found, is_new] = trap_states_.try_emplace(workgroup.wave_id(wave));
  if (is_new) {
    const uint64_t offset = workgroup.dispatch->launch.packet().address - layout_.ring;
    const uint32_t slot = offset / sizeof(hsa_kernel_dispatch_packet_t);
    found->second.temporaries =
        cs::Temporaries::at_launch(machine_.family, {slot, workgroup.place.position, wave});
  }
  return found->second;
}

void SavedQueue::note_motion(const Workgroup& workgroup) {
  const auto found = groups_.find(workgroup.id());
  if (found != groups_.end()) found->second.has_moved = true;
}

void SavedQueue::note_write(AddressRange addresses) {
  const uint64_t area = layout_.context_save_area;
  const AddressRange shared = intersection(
      addresses, AddressRange{layout_.control_stack_size, layout_.context_save_size} + area);
  if (!shared.empty()) written_.push_back(shared + -area);
}

ByteSpan SavedQueue::find_area() const {
  if (layout_.control_stack_size < sizeof(cs::Header) ||
      layout_.control_stack_size > layout_.context_save_size) {
    return {};
  }
  auto* const bytes =
      machine_.memory.find<std::byte>(layout_.context_save_area, layout_.context_save_size);
  return bytes != nullptr ? ByteSpan(bytes, layout_.context_save_size) : ByteSpan();
}

bool SavedQueue::is_debugger_memory(uint64_t address) const {
  const auto* const header = machine_.memory.find<cs::Header>(layout_.context_save_area);
  return header != nullptr && address - layout_.context_save_area - header->debugger_memory_offset <
                                  header->debugger_memory_size;
}

// Records must leave no gap. Full workgroups come first, and the last of them takes the place of
// one that leaves, so that the others need not shift.
void SavedQueue::arrange(Dispatcher& dispatcher, const RunningDispatch& dispatch) {
  constexpr uint64_t kHole = 0;
  const auto is_full = [&](uint32_t waves) {
    return std::cmp_equal(std::popcount(waves), dispatch.launch.waves_per_workgroup());
  };
  std::vector<uint64_t> full, partial;
  for (const uint64_t id : order_) {
    Group& group = groups_.at(id);
    group.workgroup = dispatcher.find_workgroup(id);
    const uint32_t remaining = remaining_waves(group.workgroup);
    for (uint32_t ended = group.saved & ~remaining; ended != 0; ended &= ended - 1) {
      trap_states_.erase(id + std::countr_zero(ended));
    }
    if (is_full(group.saved)) full.push_back(is_full(remaining) ? id : kHole);
    if (remaining == 0) {
      groups_.erase(id);
    } else if (!is_full(remaining)) {
      partial.push_back(id);
    }
  }
  // A debugger numbers new waves from the top down.
  for (const std::unique_ptr<Workgroup>& workgroup : dispatch.resident | std::views::reverse) {
    if (!groups_.try_emplace(workgroup->id(), Group{.workgroup = workgroup.get()}).second) continue;
    (is_full(remaining_waves(workgroup.get())) ? full : partial).push_back(workgroup->id());
  }
  for (size_t place = 0; place < full.size(); ++place) {
    for (; place < full.size() && full[place] == kHole; full.pop_back()) full[place] = full.back();
  }
  order_ = std::move(full);
  order_.insert(order_.end(), partial.begin(), partial.end());
}

bool SavedQueue::save(Dispatcher& dispatcher) {
  const ByteSpan area = find_area();
  const RunningDispatch* const dispatch = dispatcher.dispatch_on(driver_id_);
  follow(dispatch);
  records_.clear();
  owners_.clear();
  if (area.empty()) return false;
  if (dispatch != nullptr) arrange(dispatcher, *dispatch);

  const bool is_spoilt = !std::exchange(written_, {}).empty();
  uint64_t end = layout_.control_stack_size;
  for (const uint64_t id : order_) {
    Group& group = groups_.at(id);
    if (is_spoilt) group.begin = 0;
    const unsigned waves = std::popcount(remaining_waves(group.workgroup));
    const uint64_t size =
        cs::workgroup_size(machine_.family, dispatch->launch.saved_shape(), waves);
    if (size > area.size() - end) return give_up();
    save_group(group, end, area);
    end += size;
  }

  const std::vector<cs::Record> from_the_top(records_.rbegin(), records_.rend());
  const std::vector<uint32_t> words = cs::encode_control_stack(machine_.family, from_the_top);
  const ByteView stack = std::as_bytes(std::span(words));
  if (stack.size() > layout_.control_stack_size - sizeof(cs::Header)) return give_up();
  const uint32_t stack_offset = layout_.control_stack_size - stack.size();
  std::ranges::copy(stack, area.begin() + stack_offset);

  // The rest of the header is the thunk's.
  const cs::Header header{.control_stack_offset = stack_offset,
                          .control_stack_size = static_cast<uint32_t>(stack.size()),
                          .records_end = static_cast<uint32_t>(end),
                          .records_size = static_cast<uint32_t>(end - layout_.control_stack_size)};
  std::memcpy(area.data(), &header, offsetof(cs::Header, debugger_memory_offset));
  return true;
}

bool SavedQueue::give_up() {
  groups_.clear();
  order_.clear();
  records_.clear();
  owners_.clear();
  return false;
}

void SavedQueue::save_group(Group& group, uint64_t begin, ByteSpan area) {
  Workgroup& workgroup = *group.workgroup;
  workgroup.prepare();
  const Launch& launch = workgroup.dispatch->launch;
  const uint32_t waves = remaining_waves(&workgroup);
  const bool is_in_place = group.begin == begin && group.saved == waves;
  const bool has_changed = !is_in_place || group.has_moved;

  cs::Record record{.shape = launch.saved_shape(), .begin = begin};
  for (unsigned i = workgroup.waves.size(); i-- > 0;) {
    if (!has_wave(waves, i)) continue;
    record.is_first = std::cmp_equal(i, std::countr_zero(waves));
    record.is_last = waves >> i == 1;
    if (launch.private_bytes_per_wave() != 0) {
      record.scratch =
          launch.scratch_ring().slot(workgroup.private_slot * launch.waves_per_workgroup() + i);
    }
    if (has_changed) save_scalars({&workgroup, i}, record, area);
    if (!is_in_place || (group.has_moved && !has_wave(group.halted, i))) {
      save_vectors(workgroup.waves[i].state, part_of(area, record.vectors()));
    }
    if (has_changed && record.is_first) {
      std::ranges::copy(workgroup.lds, part_of(area, record.lds()).begin());
    }
    records_.push_back(record);
    owners_.push_back({&workgroup, i});
    record.begin += record.size(machine_.family);
  }
  const auto is_halted = [](const ResidentWave& wave) { return wave.standing != Standing::Live; };
  group = {&workgroup, waves, waves_where(workgroup, is_halted), begin};
}

void SavedQueue::save_scalars(WaveHandle handle, const cs::Record& record, ByteSpan area) {
  const ResidentWave& wave = handle.wave();
  cs::Registers registers =
      scalars_of(wave, trap_state(*handle.workgroup, handle.index).temporaries);
  // One that stopped without the trap handler is shown at the instruction that stopped it.
  if (wave.event && wave.standing != Standing::Live) {
    registers.trap_status |= traps_of(*wave.event, machine_.family);
    registers.temporaries.note_stop(machine_.family, registers.pc,
                                    trap_id_of(*wave.event, machine_));
  }
  cs::encode_registers(machine_.family, record.shape, registers, part_of(area, record.scalars()));
}

bool SavedQueue::restore(Dispatcher& dispatcher) {
  const ByteView area = find_area();
  if (area.empty()) return false;
  for (const AddressRange written : std::exchange(written_, {})) {
    const auto first = std::ranges::partition_point(
        records_, [&](const cs::Record& record) { return record.lds().end <= written.begin; });
    for (size_t i = first - records_.begin();
         i < records_.size() && records_[i].begin < written.end; ++i) {
      restore_part(dispatcher, i, written, area);
    }
  }
  records_.clear();
  owners_.clear();
  return true;
}

void SavedQueue::restore_part(Dispatcher& dispatcher, size_t index, AddressRange written,
                              ByteView area) {
  const cs::Record& record = records_[index];
  const WaveHandle handle = owners_[index];
  if (const AddressRange rows = intersection(written, record.vectors()); !rows.empty()) {
    load_vectors(handle.wave().state, part_of(area, record.vectors()), rows + -record.begin);
  }
  if (!intersection(written, record.lds()).empty()) {
    Bytes& lds = handle.workgroup->lds;
    std::ranges::copy(part_of(area, record.lds()).first(lds.size()), lds.begin());
  }
  if (!intersection(written, record.scalars()).empty()) {
    restore_scalars(
        dispatcher, handle,
        cs::decode_registers(machine_.family, record.shape, part_of(area, record.scalars())));
  }
}

void SavedQueue::restore_scalars(Dispatcher& dispatcher, WaveHandle handle,
                                 const cs::Registers& registers) {
  ResidentWave& wave = handle.wave();
  TrapState& trap = trap_state(*handle.workgroup, handle.index);
  const uint64_t pc_before = real_pc(wave.state, trap);
  const uint64_t home = program_pc(wave.state, trap);
  set_scalars(wave.state, registers);
  trap.temporaries = registers.temporaries;
  const uint64_t pc = real_pc(wave.state, trap);
  if (pc != pc_before && is_debugger_memory(pc)) {
    trap.displacement = {home, pc};
    machine_.code.note_copy(pc, home);
  }

  if ((registers.status & cs::kStatusHalt) != 0) {
    if (wave.standing == Standing::Live) wave.standing = Standing::Stopped;
    return;
  }
  trap.skip.reset();
  groups_.at(handle.workgroup->id()).halted &= ~(1U << handle.index);
  const bool steps = (registers.mode & cs::kModeSingleStep) != 0;
  if (wave.standing == Standing::Stopped || steps != (wave.course != nullptr) || pc != pc_before) {
    dispatcher.resume(handle, steps ? single_step() : nullptr);
  }
}

uint64_t SavedQueue::real_pc(const WaveState& wave, const TrapState& trap) const {
  return trap.temporaries.parked_pc(machine_.family).value_or(wave.pc);
}

uint64_t SavedQueue::program_pc(const WaveState& wave, const TrapState& trap) const {
  uint64_t pc = real_pc(wave, trap);
  if (trap.skip && trap.skip->to == pc) pc = trap.skip->from;
  if (trap.displacement && is_debugger_memory(pc))
    pc += trap.displacement->from - trap.displacement->to;
  return pc;
}

void SavedQueue::undo_detours(Dispatcher& dispatcher) {
  follow(dispatcher.dispatch_on(driver_id_));
  for (const auto& [id, trap] : trap_states_) {
    const std::optional<WaveHandle> handle = dispatcher.find_wave(id);
    if (!handle) continue;
    WaveState& wave = handle->wave().state;
    wave.pc = program_pc(wave, trap);
    wave.mode &= ~(cs::kModeSingleStep | cs::kTrapFirstWatch << cs::kModeFirstTrap);
    wave.trap_status &= cs::kTrapArithmetic;
  }
}

}  // namespace wavestep::vgpu
