#pragma once

#include <string_view>

#include "shim/kernels.h"

namespace wavestep::shim {

/// Calls `found` with each kernel's linkage name and explicit arguments, up to the first damage in
/// the code object. LLVM would do this, but the shim must not bring a second LLVM into the program.
void read_kernel_metadata(std::string_view image, void (*found)(std::string_view, Arguments));

}  // namespace wavestep::shim
