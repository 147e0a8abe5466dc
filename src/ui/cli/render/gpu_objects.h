#pragma once

#include <string>
#include <vector>

#include "target/gpu_objects.h"

// The columns that ROCgdb lists for each GPU object, after its id, in its order.

namespace wavestep::cli {

using Cells = std::vector<std::string>;

/// State, target id, architecture, name, cores, threads, location.
Cells cells_of(const target::Agent& agent);
/// Target id, type, read index, write index, size, address.
Cells cells_of(const target::Queue& queue);
/// Target id, grid, workgroup, fence; and if `is_full`, address spaces, descriptor, arguments and
/// completion signal.
Cells cells_of(const target::Dispatch& dispatch, bool is_full);

}  // namespace wavestep::cli
