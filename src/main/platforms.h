#pragma once

#include <memory>

#include "target/dbgapi/platform.h"
#include "vgpu/driver/options.h"

namespace wavestep {

// The drivers that amd-dbgapi can be made to talk to.

/// The machine's own. A program gets the shim only for its log of HIP calls.
std::unique_ptr<target::dbgapi::Platform> real_driver();
/// A virtual one that this process serves.
std::unique_ptr<target::dbgapi::Platform> own_virtual_driver(const vgpu::DriverOptions& options);
/// The virtual one that another Wavestep has started a program on.
std::unique_ptr<target::dbgapi::Platform> other_virtual_driver();

}  // namespace wavestep
