#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/core/core_file.h"
#include "target/core/host_notes.h"

namespace wavestep::target::core {

/// When a kernel faults, the runtime writes the GPU's memory to gpucore.PID and aborts, and Linux
/// then writes the rest, waves included, to a core of its own.
struct CorePair {
  std::shared_ptr<const CoreFile> host;
  HostNotes notes;
  std::shared_ptr<const CoreFile> gpu;  ///< Null unless the GPU's part is in a file of its own.
};

/// Opens one file or two, and looks for the other half beside one. Throws without a host thread.
CorePair open_pair(const std::vector<std::string>& paths, std::vector<std::string>& warnings);

}  // namespace wavestep::target::core
