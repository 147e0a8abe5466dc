#pragma once

#include "engine/control/stop.h"
#include "ui/cli/shell.h"

namespace wavestep::cli {

void show_stop(Shell& shell, const engine::Stop& stop, const Departure& departure);

/// For a stop that `ends_process`.
std::string describe_end(const engine::Stop& stop);

/// What ROCgdb says of a stop on a GPU that may have run on past its cause. Empty for most.
std::string_view imprecision_warning(const engine::Stop& stop);

}  // namespace wavestep::cli
