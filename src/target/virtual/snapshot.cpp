#include "target/virtual/snapshot.h"

#include "target/core_state.h"
#include "target/virtual/descriptions.h"

namespace wavestep::target {
namespace {

std::vector<DeviceMemory> memory_of(vgpu::Process& process) {
  std::vector<DeviceMemory> memory;
  for (const vgpu::Mapping& mapping : process.device->machine().memory.mappings()) {
    const vgpu::Window& window = mapping.window;
    if (window.host != nullptr) {
      memory.push_back({window.range, process.file->fd(), process.file->offset_of(window.host)});
    } else if (mapping.client_address != window.range.begin) {
      memory.push_back({window.range});  // Registered memory, under the GPU's address for it.
    }
  }
  return memory;
}

std::vector<WaveStop> exceptions_on(vgpu::Device& device) {
  std::vector<WaveStop> exceptions;
  const vgpu::Device::Access access = device.access();
  for (const vgpu::RunningDispatch* dispatch : access->dispatches()) {
    for (const auto& workgroup : dispatch->resident) {
      for (const vgpu::ResidentWave& wave : workgroup->waves) {
        if (wave.event && wave.event->is_exception()) exceptions.push_back(describe(*wave.event));
      }
    }
  }
  return exceptions;
}

}  // namespace

GpuSnapshot snapshot_of(vgpu::Process& process) {
  vgpu::DebugSnapshot saved = process.save_waves();
  return {encode_core_state({wire::kKfdVersion, saved.runtime, std::move(saved.devices),
                             std::move(saved.queues)}),
          memory_of(process), exceptions_on(*process.device)};
}

}  // namespace wavestep::target
