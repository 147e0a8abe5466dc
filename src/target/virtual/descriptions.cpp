#include "target/virtual/descriptions.h"

#include <algorithm>

#include "support/format.h"
#include "target/code_object_list.h"
#include "vgpu/driver/gpu_model.h"
#include "wire/protocol.h"

namespace wavestep::target {
namespace {

AgentId agent_of(unsigned gpu) { return AgentId{gpu + 1}; }

Dispatch::Scope scope_in(uint16_t header, unsigned first_bit) {
  switch (vgpu::field_of(header, first_bit, HSA_PACKET_HEADER_WIDTH_SCACQUIRE_FENCE_SCOPE)) {
    case HSA_FENCE_SCOPE_AGENT: return Dispatch::Scope::Agent;
    case HSA_FENCE_SCOPE_SYSTEM: return Dispatch::Scope::System;
    default: return Dispatch::Scope::None;
  }
}

WaveStopReason reason_for(vgpu::WaveEventKind kind) {
  using enum vgpu::WaveEventKind;
  switch (kind) {
    case Breakpoint: return WaveStopReason::Breakpoint;
    case Watch: return WaveStopReason::Watch;
    case Arrived: return WaveStopReason::Arrived;
    case Exited: return WaveStopReason::Exited;
    case DebugTrap: return WaveStopReason::DebugTrap;
    case Finding: return WaveStopReason::Finding;
    case MemoryFault: return WaveStopReason::MemoryFault;
    case ApertureViolation: return WaveStopReason::ApertureViolation;
    case IllegalInstruction: return WaveStopReason::IllegalInstruction;
    case UnimplementedInstruction: return WaveStopReason::UnimplementedInstruction;
    case ArithmeticException: return WaveStopReason::ArithmeticException;
    case Abort: return WaveStopReason::Abort;
    case OtherTrap: break;
  }
  return WaveStopReason::OtherTrap;
}

}  // namespace

UntracedProcess describe(vgpu::Process& process) {
  const HostReader read = std::bind_front(&vgpu::ProcessGate::read_host, &process.gate);
  return {process.pid, read, [read, &process] { return read_code_objects(read, process.r_debug); }};
}

Agent describe(const vgpu::Arch& arch, unsigned gpu) {
  return {.id = agent_of(gpu),
          .driver_id = vgpu::gpu_id_of(gpu),
          .architecture = std::string(arch.name),
          .name = wire::kGpuName,
          .execution_units = vgpu::kComputeUnits * vgpu::kSimdsPerUnit,
          .max_waves = vgpu::kMaxResidentWaves,
          .pci_location = strfmt("0000:{:02x}:00.0", vgpu::pci_bus_of(gpu)),
          .local_aperture = vgpu::kLocalAperture.begin,
          .private_aperture = vgpu::kPrivateAperture.begin};
}

Queue describe(const vgpu::QueueStatus& queue) {
  return {.id = QueueId{queue.id},
          .agent = agent_of(queue.layout.gpu),
          .driver_id = queue.driver_id,
          .type = queue.layout.type == vgpu::QueueType::Aql ? Queue::Type::Hsa : Queue::Type::Dma,
          .read_index = queue.read_index,
          .write_index = queue.write_index,
          .ring_address = queue.layout.ring,
          .ring_size = queue.layout.ring_size};
}

Dispatch describe(const vgpu::RunningDispatch& dispatch) {
  const vgpu::Launch& launch = dispatch.launch;
  const hsa_kernel_dispatch_packet_t& packet = launch.packet().fields;
  return {.id = DispatchId{dispatch.id},
          .queue = QueueId{dispatch.queue},
          .agent = agent_of(dispatch.gpu),
          .ring_address = dispatch.ring,
          .packet_index = launch.packet().index,
          .belongs_to_runtime = dispatch.belongs_to_runtime,
          .dimensions =
              vgpu::field_of(packet.setup, 0, HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_DIMENSIONS),
          .grid = launch.grid(),
          .workgroup = launch.workgroup_size(),
          .barrier = vgpu::field_of(packet.header, HSA_PACKET_HEADER_BARRIER, 1) != 0,
          .acquire = scope_in(packet.header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE),
          .release = scope_in(packet.header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE),
          .local_size = packet.group_segment_size,
          .private_size = packet.private_segment_size,
          .descriptor_address = packet.kernel_object,
          .entry_address = launch.entry(),
          .arguments_address = reinterpret_cast<uintptr_t>(packet.kernarg_address),
          .completion_signal = packet.completion_signal.handle};
}

Wave describe(const vgpu::Workgroup& workgroup, unsigned wave) {
  return {.id = WaveId{workgroup.wave_id(wave)},
          .dispatch = DispatchId{workgroup.dispatch->id},
          .queue = QueueId{workgroup.dispatch->queue},
          .agent = agent_of(workgroup.dispatch->gpu),
          .workgroup = workgroup.place.position,
          .index_in_workgroup = wave,
          .lane_count = workgroup.place.lane_count};
}

std::vector<WatchedAccess> describe(const std::vector<vgpu::WatchHit>& hits) {
  std::vector<WatchedAccess> accesses(hits.size());
  std::ranges::transform(hits, accesses.begin(), [](const vgpu::WatchHit& hit) {
    return WatchedAccess{WatchId{hit.id}, hit.lanes, hit.read, hit.written};
  });
  return accesses;
}

WaveStop describe(const vgpu::WaveEvent& event) {
  WaveStop stop{.wave = WaveId{event.wave},
                .reason = reason_for(event.kind),
                .accesses = describe(event.hits)};
  if (stop.reason == WaveStopReason::MemoryFault ||
      stop.reason == WaveStopReason::ApertureViolation) {
    stop.fault_address = event.fault.address;
    stop.fault_lanes = event.fault.lanes;
    stop.fault_is_write = event.fault.write;
    stop.fault_is_read_only = event.fault.read_only;
    stop.fault_is_private_overrun = event.fault.private_overrun;
  } else if (stop.reason == WaveStopReason::ArithmeticException) {
    stop.fault_lanes = event.fault.lanes;
    stop.arithmetic_causes = event.fault.causes;
  }
  return stop;
}

}  // namespace wavestep::target
