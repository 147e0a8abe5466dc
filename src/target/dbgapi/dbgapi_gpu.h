#pragma once

#include <memory>

#include "target/dbgapi/platform.h"
#include "target/gpu.h"

namespace wavestep::target::dbgapi {

/// The GPUs of a process, through AMD's amd-dbgapi. Throws if that is missing or of an unknown
/// version.
std::unique_ptr<Gpu> make_gpu(std::unique_ptr<Platform> platform);

}  // namespace wavestep::target::dbgapi
