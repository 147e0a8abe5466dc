#pragma once

#include <memory>

#include "target/gpu.h"
#include "vgpu/driver/options.h"

namespace wavestep::target {

/// A virtual GPU inside this process, for one run of one program. It serves every process that
/// inherits the prepared environment, and debugs the attached one. Throws if the architecture is
/// not supported or the preloaded library is missing.
std::unique_ptr<Gpu> make_virtual_gpu(const vgpu::DriverOptions& options);

}  // namespace wavestep::target
