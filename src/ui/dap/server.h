#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/debugger.h"

namespace wavestep::dap {

/// The GPU options of a launch configuration, by their names on the command line: "gpu-threads".
using GpuFlags = std::map<std::string, std::string>;

struct GpuChoice {
  engine::Backends backends;
  std::string announcement;
};

/// Throws `Error` if a flag has a bad value, or asks for what cannot be had.
using GpuChooser =
    std::function<GpuChoice(const GpuFlags&, const std::optional<std::string>& program)>;

/// Speaks the Debug Adapter Protocol on standard input and output, for one debugging session. Gives
/// the exit status.
int serve(GpuChooser choose_gpu);

}  // namespace wavestep::dap
