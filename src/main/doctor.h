#pragma once

#include <optional>
#include <string>

#include "main/gpu_options.h"

namespace wavestep {

struct DoctorOptions {
  std::optional<std::string> program;
  GpuOptions gpu;
};

/// `wavestep doctor`: says what this machine and the program have, and what to do about each lack.
/// Gives the exit status.
int run_doctor(const DoctorOptions& options);

}  // namespace wavestep
