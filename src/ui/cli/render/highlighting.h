#pragma once

#include <span>
#include <string>
#include <vector>

namespace wavestep::cli {

/// The lines of a C, C++ or HIP file, with styles. Each line ends its own, so it can be shown
/// alone.
std::vector<std::string> highlight(std::span<const std::string> lines);

}  // namespace wavestep::cli
