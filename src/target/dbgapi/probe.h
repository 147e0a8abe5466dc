#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavestep::target::dbgapi {

struct SystemGpu {
  std::string architecture;  ///< "gfx942"
  uint32_t driver_id = 0;
  std::string problem;  ///< A sentence. Empty if it can be debugged.
};

struct Finding {
  bool is_ok = false;
  std::string found;   ///< A sentence.
  std::string remedy;  ///< Likewise. Empty if all is well.
};

/// What this machine has of all that debugging on a real GPU needs.
struct Hardware {
  Finding driver;
  Finding permissions;
  Finding library;
  std::vector<SystemGpu> gpus;

  /// The first reason why no GPU can be debugged, with what to do about it.
  std::optional<std::string> obstacle() const;
};

/// Whether there is a compute driver at all. Unlike `probe_hardware` it loads nothing.
bool has_driver();
Hardware probe_hardware();
/// Throws unless amd-dbgapi is there, and knows the GPU with this target id.
void require_library_for(const std::string& target);

}  // namespace wavestep::target::dbgapi
