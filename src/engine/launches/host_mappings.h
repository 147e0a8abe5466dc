#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/address.h"

namespace wavestep::engine {

/// A line of /proc/PID/maps.
struct HostMapping {
  AddressRange range;
  uint64_t file_offset = 0;
  bool is_readable = false;
  bool is_executable = false;
  bool is_shared = false;
  std::string name;  ///< A path, "[stack]", "[heap]" or nothing.
};

/// Empty if the process is gone.
std::vector<HostMapping> host_mappings(pid_t process);

}  // namespace wavestep::engine
