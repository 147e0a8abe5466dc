#pragma once

#include "target/hit_filter.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::target {

/// Runs filters on the threads that run waves. Null if there are none.
vgpu::BreakpointFilter make_breakpoint_filter(vgpu::Machine& machine, HitFilters::BySite filters);

}  // namespace wavestep::target
