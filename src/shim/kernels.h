#pragma once

#include <cstdint>
#include <span>

#include "wire/hip_log.h"

// The names and arguments of kernels. HIP has no call that tells how many arguments a kernel takes,
// so they come from the metadata of each code object that it loads.

namespace wavestep::shim {

using Arguments = std::span<const wire::Kernel::Argument>;

/// `function` is a launch stub or a hipFunction_t. Both give null for one that is not known.
const wire::Kernel* kernel_of_function(const void* function);
const wire::Kernel* kernel_with_descriptor(uint64_t descriptor);

/// Empty if they are not known, or `kernel` is null.
Arguments arguments_of(const wire::Kernel* kernel);

}  // namespace wavestep::shim
