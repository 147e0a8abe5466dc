#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace wavestep::vgpu {

struct DriverOptions {
  std::string architecture = "gfx90a";  ///< A target id: it may set xnack and sramecc.
  /// Models a machine without resizable BAR, where the host cannot touch device memory.
  bool small_bar = false;
  unsigned threads = 0;  ///< For each process that uses the GPU. Zero means one for each core.
  unsigned gpus = 1;
  std::optional<uint64_t> seed;  ///< As in `DeviceOptions`.
  /// If set, gives each process its own target when it first reaches for the GPU, on a thread of
  /// the driver's. If it throws, the user is told why and the process finds no GPU.
  std::function<std::string(pid_t)> architecture_for;
};

}  // namespace wavestep::vgpu
