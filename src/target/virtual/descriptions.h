#pragma once

#include "target/gpu_objects.h"
#include "vgpu/device/dispatcher.h"

// The virtual GPU's objects in the debugger's terms.

namespace wavestep::target {

Agent describe(const vgpu::Arch& arch, unsigned gpu);
Queue describe(const vgpu::QueueStatus& queue);
Dispatch describe(const vgpu::RunningDispatch& dispatch);
Wave describe(const vgpu::Workgroup& workgroup, unsigned wave);
std::vector<WatchedAccess> describe(const std::vector<vgpu::WatchHit>& hits);
WaveStop describe(const vgpu::WaveEvent& event);

}  // namespace wavestep::target
