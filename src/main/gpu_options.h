#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "vgpu/driver/options.h"

namespace wavestep {

/// The flags that every mode takes.
struct GpuOptions {
  enum class Choice { Auto, Virtual, Hardware };
  enum class Backend { Direct, Dbgapi };

  Choice choice = Choice::Auto;
  std::optional<Backend> backend;           ///< Chosen to suit the GPU if left out.
  std::optional<std::string> architecture;  ///< Chosen to suit each process if left out.
  bool small_bar = false;
  unsigned threads = 0;  ///< Zero means one for each core.
  unsigned gpus = 1;
  std::optional<uint64_t> seed;  ///< For a varied order of waves.

  /// For a program to which `check_program` gave this architecture.
  vgpu::DriverOptions for_driver(const std::string& program_architecture) const;
};

}  // namespace wavestep
