#include "target/core/gpu_survey.h"

#include <hsa/amd_hsa_queue.h>
#include <hsa/hsa.h>

#include <algorithm>
#include <cstddef>
#include <map>

#include "support/error.h"

namespace wavestep::target::core {
namespace {

namespace cs = context_save;
using Packet = hsa_kernel_dispatch_packet_t;

constexpr uint32_t kMaxWorkItems = 1024, kMaxXccs = 8, kMaxQueues = 1024;

Agent describe(const wire::DeviceEntry& device, AgentId id) {
  const uint32_t place = device.location_id;
  return {.id = id,
          .driver_id = device.gpu_id,
          .architecture = processor_of_version(device.gfx_target_version),
          .name = strfmt("Device {:04x}", device.device_id),
          .execution_units = device.simd_count,
          .max_waves = device.simd_count * device.max_waves_per_simd,
          .pci_location =
              strfmt("0000:{:02x}:{:02x}.{}", place >> 8 & 0xff, place >> 3 & 0x1f, place & 7),
          .local_aperture = device.lds_base,
          .private_aperture = device.scratch_base};
}

Dispatch::Scope scope_in(uint16_t header, unsigned first_bit) {
  switch (header >> first_bit & 3) {
    case HSA_FENCE_SCOPE_AGENT: return Dispatch::Scope::Agent;
    case HSA_FENCE_SCOPE_SYSTEM: return Dispatch::Scope::System;
    default: return Dispatch::Scope::None;
  }
}

bool is_possible(const Packet& packet) {
  const uint64_t items =
      uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
  return items != 0 && items <= kMaxWorkItems;
}

bool lies_in(const Dispatch& dispatch, const cs::Origin& origin) {
  for (size_t axis = 0; axis < origin.workgroup.size(); ++axis) {
    if (uint64_t{origin.workgroup[axis]} * dispatch.workgroup[axis] >= dispatch.grid[axis])
      return false;
  }
  return true;
}

class QueueSurvey {
 public:
  QueueSurvey(GpuSurvey& survey, const CoreMemory& memory, const wire::QueueEntry& entry,
              const wire::DeviceEntry& device, const Queue& queue)
      : survey_(survey), memory_(memory), entry_(entry), device_(device), queue_(queue) {}

  void add_waves(cs::Family family, bool are_origins_valid) {
    struct Placed {
      uint64_t packet;
      cs::Origin origin;
      cs::SavedWave saved;
    };
    std::vector<Placed> waves;
    for (cs::SavedWave& saved : read_areas(family)) {
      step_back_to_trap(family, saved);
      const auto origin =
          are_origins_valid ? saved.registers.temporaries.origin(family) : std::nullopt;
      waves.push_back({origin ? index_of_packet(origin->packet_slot) : kUnknownPacket,
                       origin.value_or(cs::Origin{}), saved});
    }
    std::ranges::sort(waves, {}, [](const Placed& wave) {
      const auto [x, y, z] = wave.origin.workgroup;
      return std::tuple(wave.packet, z, y, x, wave.origin.wave_in_workgroup,
                        ~wave.saved.record.begin);
    });

    size_t unplaced = 0;
    for (const auto& [packet, origin, saved] : waves) {
      const Dispatch* dispatch = dispatch_for(packet);
      const bool is_placed =
          dispatch != nullptr && packet != kUnknownPacket && lies_in(*dispatch, origin);
      const cs::Origin place = is_placed ? origin : made_up_origin(saved);
      if (!is_placed) {
        dispatch = dispatch_for(kUnknownPacket);
        ++unplaced;
      }
      survey_.waves.push_back(
          {{WaveId{survey_.waves.size() + 1}, dispatch->id, queue_.id, queue_.agent,
            place.workgroup, place.wave_in_workgroup, saved.record.shape.lanes},
           family,
           saved,
           private_memory_of(family, saved)});
    }
    if (unplaced == 0) return;
    survey_.problems.push_back(strfmt(
        "The dispatch of {} waves is unknown, so their block and thread indices are made up. {}",
        unplaced,
        are_origins_valid ? "The core lacks its packet."
                          : "Run the program with HSA_ENABLE_DEBUG=1 to have them."));
  }

 private:
  static constexpr uint64_t kUnknownPacket = ~uint64_t{0};

  std::vector<cs::SavedWave> read_areas(cs::Family family) {
    std::vector<cs::SavedWave> waves;
    const uint64_t size = entry_.ctx_save_restore_area_size;
    for (uint32_t xcc = 0; size != 0 && xcc < std::clamp(device_.num_xcc, 1U, kMaxXccs); ++xcc) {
      const cs::SavedWaves saved = cs::read_waves(
          family, AddressRange{0, size} + (entry_.ctx_save_restore_address + xcc * size),
          [&](uint64_t address, ByteSpan out) { return memory_.read(address, out); });
      waves.insert(waves.end(), saved.waves.begin(), saved.waves.end());
      if (!saved.problem.empty()) survey_.problems.push_back(saved.problem);
    }
    return waves;
  }

  /// Hardware leaves the pc past an s_trap, which may be the last instruction of its function.
  void step_back_to_trap(cs::Family family, cs::SavedWave& wave) const {
    if (wave.cause != cs::StopCause::Abort && wave.cause != cs::StopCause::OtherTrap) return;
    const uint32_t trap = cs::trap_instruction(family, wave.registers.temporaries.trap_id());
    uint64_t& pc = wave.registers.pc;
    if (memory_.read<uint32_t>(pc) != trap && memory_.read<uint32_t>(pc - cs::kTrapSize) == trap) {
      pc -= cs::kTrapSize;
    }
  }

  /// It lies between the queue's two indices, which never wrap as the ring does.
  uint64_t index_of_packet(uint32_t slot) const {
    const uint64_t slots = queue_.ring_size / sizeof(Packet);
    if (slot >= slots) return kUnknownPacket;
    const uint64_t last = queue_.write_index - 1;
    return last - (last % slots + slots - slot) % slots;
  }

  /// Keeps the waves of a workgroup together.
  cs::Origin made_up_origin(const cs::SavedWave& wave) {
    const auto number = static_cast<uint32_t>(made_up_.size());
    cs::Origin& next =
        made_up_.try_emplace(wave.lds.begin, cs::Origin{.workgroup = {number}}).first->second;
    return {.workgroup = next.workgroup, .wave_in_workgroup = next.wave_in_workgroup++};
  }

  const Dispatch* dispatch_for(uint64_t packet) {
    const auto [known, is_new] = dispatches_.try_emplace(packet);
    if (is_new)
      known->second = packet == kUnknownPacket ? unknown_dispatch() : read_dispatch(packet);
    if (!known->second) return nullptr;
    if (is_new) survey_.dispatches.push_back(*known->second);
    return &*known->second;
  }

  Dispatch unknown_dispatch() const {
    return {.id = DispatchId{survey_.dispatches.size() + 1},
            .queue = queue_.id,
            .agent = queue_.agent,
            .grid = {UINT32_MAX, 1, 1},
            .workgroup = {kMaxWorkItems, 1, 1}};
  }

  std::optional<Dispatch> read_dispatch(uint64_t index) const {
    constexpr uint64_t kEntryOffsetInDescriptor = 16;
    const auto packet =
        memory_.read<Packet>(queue_.ring_address + index * sizeof(Packet) % queue_.ring_size);
    if (!packet || !is_possible(*packet)) return std::nullopt;
    const auto entry_offset =
        memory_.read<uint64_t>(packet->kernel_object + kEntryOffsetInDescriptor);
    return Dispatch{
        .id = DispatchId{survey_.dispatches.size() + 1},
        .queue = queue_.id,
        .agent = queue_.agent,
        .ring_address = queue_.ring_address,
        .packet_index = index,
        .dimensions = std::max(packet->setup & 3U, 1U),
        .grid = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z},
        .workgroup = {packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z},
        .barrier = (packet->header >> HSA_PACKET_HEADER_BARRIER & 1) != 0,
        .acquire = scope_in(packet->header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE),
        .release = scope_in(packet->header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE),
        .local_size = packet->group_segment_size,
        .private_size = packet->private_segment_size,
        .descriptor_address = packet->kernel_object,
        .entry_address = entry_offset ? packet->kernel_object + *entry_offset : 0,
        .arguments_address = reinterpret_cast<uintptr_t>(packet->kernarg_address),
        .completion_signal = packet->completion_signal.handle};
  }

  AddressRange private_memory_of(cs::Family family, const cs::SavedWave& wave) const {
    const uint64_t shared = entry_.read_pointer_address - offsetof(amd_queue_t, read_dispatch_id);
    const auto base =
        memory_.read<uint64_t>(shared + offsetof(amd_queue_t, scratch_backing_memory_location));
    const auto ring = memory_.read<uint32_t>(shared + offsetof(amd_queue_t, compute_tmpring_size));
    if (!base || !ring || device_.simd_arrays_per_engine == 0) return {};
    const unsigned engines = device_.array_count / device_.simd_arrays_per_engine;
    return cs::private_memory_of(family, wave, *base, {family, engines, *ring});
  }

  GpuSurvey& survey_;
  const CoreMemory& memory_;
  const wire::QueueEntry& entry_;
  const wire::DeviceEntry& device_;
  const Queue& queue_;
  std::map<uint64_t, std::optional<Dispatch>> dispatches_;  ///< By packet.
  std::map<uint64_t, cs::Origin> made_up_;                  ///< By the workgroup's LDS.
};

}  // namespace

GpuSurvey survey_gpus(const CoreState& state, const CoreMemory& memory) {
  if (state.queues.size() > kMaxQueues) fail("it has more queues than a process can");
  GpuSurvey survey;
  for (const wire::DeviceEntry& device : state.devices) {
    survey.agents.push_back(describe(device, AgentId{survey.agents.size() + 1}));
  }
  for (const wire::QueueEntry& entry : state.queues) {
    const auto device = std::ranges::find(state.devices, entry.gpu_id, &wire::DeviceEntry::gpu_id);
    if (device == state.devices.end()) fail("one of its queues is on no GPU");
    const Agent& agent = survey.agents[device - state.devices.begin()];
    const bool is_hsa = entry.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
    if (entry.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE) continue;
    const auto index = [&](uint64_t address) {
      return is_hsa ? memory.read<uint64_t>(address).value_or(0) : 0;
    };
    const Queue& queue = survey.queues.emplace_back(
        Queue{QueueId{survey.queues.size() + 1}, agent.id, entry.queue_id,
              is_hsa ? Queue::Type::Hsa : Queue::Type::Dma, index(entry.read_pointer_address),
              index(entry.write_pointer_address), entry.ring_base_address, entry.ring_size});
    if (!is_hsa) continue;

    if (const std::optional<cs::Family> family = cs::family_of(device->gfx_target_version)) {
      QueueSurvey(survey, memory, entry, *device, queue)
          .add_waves(*family, state.runtime.ttmp_setup != 0 ||
                                  (device->debug_prop & wire::kDispatchInfoAlwaysValid) != 0);
    } else if (std::string problem =
                   strfmt("Wavestep cannot read the saved waves of a {}.", agent.architecture);
               std::ranges::count(survey.problems, problem) == 0) {
      survey.problems.push_back(std::move(problem));
    }
  }
  return survey;
}

}  // namespace wavestep::target::core
