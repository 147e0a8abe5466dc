#pragma once

#include <span>
#include <string>
#include <vector>

#include "target/gpu_objects.h"

// Long lists in a few characters. Past a handful of ranges, they end in "...".

namespace wavestep::cli {

/// "4-7 9", for numbers in ascending order.
std::string number_ranges(std::span<const int> numbers);

/// "(0-15,0-3,0) (0-2,4,0)"
std::string block_ranges(std::span<const target::Dim3> blocks);

}  // namespace wavestep::cli
