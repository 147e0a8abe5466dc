#pragma once

#include <memory>
#include <string>

#include "target/gpu.h"

namespace wavestep::target {

struct VirtualGpuOptions {
  std::string architecture = "gfx90a";
  /// Models a machine without resizable BAR, where the host cannot touch device memory.
  bool small_bar = false;
  /// The number of threads that run waves. Zero means one for each core.
  unsigned threads = 0;
};

/// A virtual GPU inside this process, for one run of one program. It serves every process that
/// inherits the prepared environment, and debugs the attached one. Throws if the architecture is
/// not supported or the preloaded library is missing.
std::unique_ptr<Gpu> make_virtual_gpu(const VirtualGpuOptions& options);

}  // namespace wavestep::target
