#pragma once

#include "engine/debugger.h"
#include "main/gpu_options.h"

namespace wavestep {

/// The host and GPU back ends that the flags ask for.
engine::Backends make_backends(const GpuOptions& gpu);

}  // namespace wavestep
