#pragma once

#include <sys/types.h>

#include <atomic>

#include "support/unique_fd.h"
#include "vgpu/check/memory/allocations.h"

namespace wavestep::vgpu {

/// Finds out, after the fact, what the host has stored in an allocation. The GPU sees none of those
/// stores, and protecting pages would make system calls fail. Any thread may use it.
///
/// The host's page table tells which pages it has never touched. In the others, what has changed
/// from the fill of a small allocation was written, and all of a large one's page counts as such.
class HostStores {
 public:
  /// Unlikely as text, as a number of any width, or as half of a pointer.
  static constexpr uint32_t kFill = 0x9db7'8ba3;

  explicit HostStores(pid_t host);

  /// Makes a new allocation never written, unless the host's stores to it could not be told.
  void prepare(CheckedAllocation& allocation, bool is_device_only);
  void release(const CheckedAllocation& allocation);
  /// Gives a freed allocation's pages back if they are many. It then reads as zeros.
  static void discard(const CheckedAllocation& allocation);

  /// Brings the shadow up to date for some offsets in an allocation, before the GPU reads them.
  void settle(CheckedAllocation& allocation, AddressRange offsets) const;

 private:
  bool has_touched(uint64_t address) const;

  UniqueFd page_table_;
  std::atomic<uint64_t> filled_ = 0;  ///< Bytes, in the allocations that are not released.
};

}  // namespace wavestep::vgpu
