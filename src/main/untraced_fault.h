#pragma once

#include <string>

#include "vgpu/device/dispatcher.h"
#include "vgpu/driver/process.h"

namespace wavestep {

/// What the debugger would say of a wave's exception, for a process that has none. Whole lines.
std::string report_untraced_fault(vgpu::Process& process, const vgpu::WaveEvent& event,
                                  vgpu::WaveHandle wave);

}  // namespace wavestep
