#pragma once

#include <string>

namespace wavestep::cli {

/// "Wavestep 1.2.3"
std::string name_and_version();

/// That, and a line in which GDB's front ends find which GDB they may take this for.
std::string version_report();

}  // namespace wavestep::cli
