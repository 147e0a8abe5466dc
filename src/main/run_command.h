#pragma once

#include <optional>
#include <string>
#include <vector>

#include "main/gpu_options.h"

namespace wavestep {

struct RunOptions {
  std::vector<std::string> command;  ///< The program, then its arguments.
  GpuOptions gpu;
  std::optional<std::string> core;  ///< The file to write if a kernel faults.
};

/// `wavestep run`: runs a program on the virtual GPU, untraced, and gives its exit status. If a
/// signal ends the program, it ends this process too. Throws if the program cannot be started.
int run_command(const RunOptions& options);

}  // namespace wavestep
