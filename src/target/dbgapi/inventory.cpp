#include "target/dbgapi/inventory.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <utility>

#include "target/dbgapi/apertures.h"

namespace wavestep::target::dbgapi {
namespace {

Dispatch::Scope scope_of(abi::DispatchFenceScope scope) {
  if (scope == abi::DispatchFenceScope::Agent) return Dispatch::Scope::Agent;
  return scope == abi::DispatchFenceScope::System ? Dispatch::Scope::System : Dispatch::Scope::None;
}

}  // namespace

std::vector<Agent> Inventory::agents() const {
  using enum abi::AgentInfo;
  std::vector<Agent> agents;
  for (const AgentId id : process_.list(process_.api().process_agent_list)) {
    if (library_.get<abi::AgentState>(id, State) != abi::AgentState::Supported) continue;
    const auto units = static_cast<unsigned>(library_.get<size_t>(id, ExecutionUnitCount));
    const unsigned slot = library_.get<uint16_t>(id, PciSlot);
    agents.push_back(
        {.id = id,
         .driver_id = static_cast<uint32_t>(library_.get<uint64_t>(id, OsId)),
         .architecture = library_.text(library_.get<abi::ArchitectureId>(id, Architecture),
                                       abi::ArchitectureInfo::Name),
         .name = library_.text(id, Name),
         .execution_units = units,
         .max_waves =
             units * static_cast<unsigned>(library_.get<size_t>(id, MaxWavesPerExecutionUnit)),
         .pci_location = strfmt("{:04x}:{:02x}:{:02x}.{}", library_.get<uint16_t>(id, PciDomain),
                                slot >> 8, slot >> 3 & 31, slot & 7),
         .local_aperture = kLocalAperture.begin,
         .private_aperture = kPrivateAperture.begin});
  }
  return agents;
}

std::vector<Queue> Inventory::queues() const {
  using Info = abi::QueueInfo;
  using enum abi::OsQueueType;
  std::vector<Queue> queues;
  for (const QueueId id : process_.list(process_.api().process_queue_list)) {
    const auto type = library_.get<abi::OsQueueType>(id, Info::Type);
    if (type != HsaAql && type != AmdSdma && type != AmdSdmaXgmi) continue;
    Queue queue{.id = id,
                .agent = library_.get<AgentId>(id, Info::Agent),
                .driver_id = static_cast<uint32_t>(library_.get<uint64_t>(id, Info::OsId)),
                .type = type == HsaAql ? Queue::Type::Hsa : Queue::Type::Dma,
                .ring_address = library_.get<uint64_t>(id, Info::Address),
                .ring_size = library_.get<uint64_t>(id, Info::Size)};
    if (uint64_t size = 0; type == HsaAql) {
      library_.check(process_.api().queue_packet_list(id, &queue.read_index, &queue.write_index,
                                                      &size, nullptr));
    }
    queues.push_back(queue);
  }
  return queues;
}

std::vector<Dispatch> Inventory::dispatches() {
  std::vector<Dispatch> dispatches;
  for (const DispatchId id : process_.list(process_.api().process_dispatch_list)) {
    if (const std::optional<Dispatch> dispatch = find_dispatch(id)) dispatches.push_back(*dispatch);
  }
  return dispatches;
}

std::optional<Dispatch> Inventory::find_dispatch(DispatchId id) try {
  using Info = abi::DispatchInfo;
  const auto number = [&](Info query) { return library_.get<uint64_t>(id, query); };
  const auto queue = library_.get<QueueId>(id, Info::Queue);
  const auto workgroup = library_.get<std::array<uint16_t, 3>>(id, Info::WorkgroupSizes);
  return Dispatch{
      .id = id,
      .queue = queue,
      .agent = library_.get<AgentId>(id, Info::Agent),
      .ring_address = library_.get<uint64_t>(queue, abi::QueueInfo::Address),
      .packet_index = number(Info::OsQueuePacketId),
      .belongs_to_runtime = !is_programs(id),
      .dimensions = library_.get<uint32_t>(id, Info::GridDimensions),
      .grid = library_.get<Dim3>(id, Info::GridSizes),
      .workgroup = {workgroup[0], workgroup[1], workgroup[2]},
      .barrier =
          library_.get<abi::DispatchBarrier>(id, Info::Barrier) == abi::DispatchBarrier::Present,
      .acquire = scope_of(library_.get<abi::DispatchFenceScope>(id, Info::AcquireFence)),
      .release = scope_of(library_.get<abi::DispatchFenceScope>(id, Info::ReleaseFence)),
      .local_size = static_cast<uint32_t>(number(Info::GroupSegmentSize)),
      .private_size = static_cast<uint32_t>(number(Info::PrivateSegmentSize)),
      .descriptor_address = number(Info::KernelDescriptorAddress),
      .entry_address = number(Info::KernelCodeEntryAddress),
      .arguments_address = number(Info::KernelArgumentSegmentAddress),
      .completion_signal = number(Info::KernelCompletionAddress)};
} catch (const Ended&) {
  return std::nullopt;
}

std::optional<Wave> Inventory::find_wave(WaveId id) try {
  using Info = abi::WaveInfo;
  Wave wave{.id = id,
            .dispatch = library_.find<DispatchId>(id, Info::Dispatch).value_or(DispatchId{}),
            .queue = library_.get<QueueId>(id, Info::Queue),
            .agent = library_.get<AgentId>(id, Info::Agent),
            .lane_count = static_cast<unsigned>(library_.get<size_t>(id, Info::LaneCount))};
  if (!wave.is_stray()) {
    wave.workgroup = library_.get<Dim3>(id, Info::WorkgroupCoord);
    wave.index_in_workgroup = library_.get<uint32_t>(id, Info::WaveNumberInWorkgroup);
    return wave;
  }
  const auto workgroup = library_.find<abi::WorkgroupId>(id, Info::Workgroup);
  wave.workgroup[0] = static_cast<uint32_t>(workgroup.value_or(abi::WorkgroupId{}));
  if (!std::exchange(has_told_of_strays_, true)) {
    client_.warn(
        "This GPU has not noted the dispatch, block and threads of waves that began before the "
        "debugger came. It does in a program that is started with HSA_ENABLE_DEBUG=1.");
  }
  return wave;
} catch (const Ended&) {
  return std::nullopt;
}

bool Inventory::publish_code_objects() {
  std::vector<CodeObject> loaded;
  for (const abi::CodeObjectId id : process_.list(process_.api().process_code_object_list)) {
    loaded.push_back({library_.text(id, abi::CodeObjectInfo::UriName),
                      library_.get<uint64_t>(id, abi::CodeObjectInfo::LoadAddress)});
  }
  if (loaded == code_objects_) return false;
  code_objects_ = loaded;
  client_.code_objects_changed(loaded);
  kernel_entries_.reset();
  return true;
}

// The library does not say whose code an object is, but the runtime loads its ELF header too.
abi::ArchitectureId Inventory::architecture_at(uint64_t address) const {
  constexpr uint32_t kMachineInFlags = 0xff;
  uint64_t start = 0;
  for (const CodeObject& object : code_objects_) {
    if (object.load_bias <= address) start = std::max(start, object.load_bias);
  }
  Elf64_Ehdr header{};
  process_.read(start, writable_bytes_of(header));
  if (abi::ArchitectureId id{}; header.e_machine == EM_AMDGPU &&
                                process_.api().get_architecture(header.e_flags & kMachineInFlags,
                                                                &id) == abi::Status::Success) {
    return id;
  }
  const std::vector<Agent> gpus = agents();
  if (gpus.empty()) fail("The process has no GPU that can be debugged.");
  return library_.get<abi::ArchitectureId>(gpus.front().id, abi::AgentInfo::Architecture);
}

const std::set<uint64_t>& Inventory::kernel_entries() {
  if (!kernel_entries_) {
    const std::vector<uint64_t> entries = client_.kernel_entries();
    kernel_entries_.emplace(entries.begin(), entries.end());
  }
  return *kernel_entries_;
}

bool Inventory::is_programs(DispatchId dispatch) {
  return kernel_entries().contains(
      library_.get<uint64_t>(dispatch, abi::DispatchInfo::KernelCodeEntryAddress));
}

bool Inventory::is_programs(WaveId wave) {
  const std::optional<Wave> found = find_wave(wave);
  return found && (found->is_stray() || is_programs(found->dispatch));
}

}  // namespace wavestep::target::dbgapi
