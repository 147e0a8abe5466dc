#pragma once

#include <optional>
#include <string>

#include "vgpu/driver/options.h"

namespace wavestep {

/// The flags that every mode takes.
struct GpuOptions {
  std::optional<std::string> architecture;  ///< Chosen to suit each process if left out.
  bool small_bar = false;
  unsigned threads = 0;  ///< Zero means one for each core.
  unsigned gpus = 1;

  /// For a program to which `check_program` gave this architecture.
  vgpu::DriverOptions for_driver(const std::string& program_architecture) const;
};

}  // namespace wavestep
