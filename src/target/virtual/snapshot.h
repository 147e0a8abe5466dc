#pragma once

#include "target/snapshots.h"
#include "vgpu/driver/process.h"

namespace wavestep::target {

/// See `Snapshots`. The process's device must be held, and not locked.
GpuSnapshot snapshot_of(vgpu::Process& process);

}  // namespace wavestep::target
