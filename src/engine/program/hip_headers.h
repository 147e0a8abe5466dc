#pragma once

#include "symbols/image.h"
#include "symbols/scope.h"

namespace wavestep::engine {

/// Whether a function belongs to HIP or its compiler and not to the user. `threadIdx.x`,
/// `__syncthreads()` and the atomics are all calls to such functions, and so is a launch stub.
bool belongs_to_hip(const symbols::Function& function);
/// The same for code without debug information, as that of the device libraries is.
bool belongs_to_hip(const symbols::ElfSymbol& symbol);

}  // namespace wavestep::engine
