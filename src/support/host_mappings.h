#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/address.h"

namespace wavestep {

/// A line of /proc/PID/maps.
struct HostMapping {
  AddressRange range;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
  bool is_readable = false;
  bool is_writable = false;
  bool is_executable = false;
  bool is_shared = false;
  std::string name;  ///< A path, "[stack]", "[heap]" or nothing.

  // Only `with_usage`.
  bool has_own_pages = false;  ///< It is private, and has been written to.
  bool is_device = false;
  bool is_kept_from_cores = false;  ///< By MADV_DONTDUMP, or by its driver.
  int protection_key = 0;

  bool is_virtual_gpu_memory() const { return name.starts_with("/memfd:wavestep-gpu"); }
};

/// Empty if the process is gone. Asking for the usage makes the kernel walk the page tables.
std::vector<HostMapping> host_mappings(pid_t process, bool with_usage = false);

}  // namespace wavestep
