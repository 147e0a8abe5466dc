#pragma once

#include <span>
#include <vector>

#include "support/host_mappings.h"
#include "target/snapshots.h"

namespace wavestep::target::core {

/// Memory that goes into a core as one segment.
struct DumpSegment {
  AddressRange range;
  uint32_t rights = 0;  ///< PF_R and its like.
  /// The pages that may hold something, in ascending order. The rest are zeros.
  std::vector<AddressRange> touched;

  /// What the file needs room for.
  uint64_t stored_size() const { return touched.empty() ? 0 : touched.back().end - range.begin; }
};

/// Chooses as Linux does by default (all that no file has), and adds the GPU's memory. It reads
/// none of that memory, since reading a page of a shared file would allocate it. In ascending
/// order.
std::vector<DumpSegment> plan_dump(pid_t process, std::span<const HostMapping> mappings,
                                   std::span<const DeviceMemory> device_memory);

}  // namespace wavestep::target::core
