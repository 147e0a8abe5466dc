#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

// The kernel driver's interface, and the parts of it that are newer than Linux 6.1's header.

namespace wavestep::wire {

struct RuntimeEnableArguments {
  uint64_t r_debug;
  uint32_t mode_mask;
  uint32_t capabilities_mask;
};
static_assert(sizeof(RuntimeEnableArguments) == 16);

constexpr uint32_t kRuntimeEnable = AMDKFD_IOWR(0x25, RuntimeEnableArguments);
constexpr uint32_t kRuntimeEnableModeEnable = 1;

/// Identifies an ioctl. The rest of the command holds the argument's size, which grows over time.
constexpr uint32_t ioctl_number(uint32_t command) { return _IOC_NR(command); }

}  // namespace wavestep::wire
