#pragma once

#include <string>

#include "vgpu/device/workgroup.h"
#include "vgpu/driver/process.h"

namespace wavestep {

/// One sentence that names the instruction at which a wave of an untraced process is stuck, with
/// its kernel and source line as far as they can be found. Never throws `Error`.
std::string describe_missing_instruction(vgpu::Process& process, const vgpu::WaveEvent& event);

}  // namespace wavestep
