#pragma once

#include "symbols/scope.h"

namespace wavestep::engine {

/// Whether a function belongs to HIP or its compiler and not to the user. `threadIdx.x`,
/// `__syncthreads()` and the atomics are all calls to such functions.
bool is_from_hip_headers(const symbols::Function& function);

}  // namespace wavestep::engine
