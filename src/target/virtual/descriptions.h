#pragma once

#include "target/gpu_objects.h"
#include "target/untraced_process.h"
#include "vgpu/device/dispatcher.h"
#include "vgpu/driver/process.h"

// The virtual GPU's objects in the debugger's terms.

namespace wavestep::target {

/// The result is of use while `process` lives.
UntracedProcess describe(vgpu::Process& process);
Agent describe(const vgpu::Arch& arch, unsigned gpu);
Queue describe(const vgpu::QueueStatus& queue);
Dispatch describe(const vgpu::RunningDispatch& dispatch);
Wave describe(const vgpu::Workgroup& workgroup, unsigned wave);
std::vector<WatchedAccess> describe(const std::vector<vgpu::WatchHit>& hits);
WaveStop describe(const vgpu::WaveEvent& event);

}  // namespace wavestep::target
