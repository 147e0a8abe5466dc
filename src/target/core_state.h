#pragma once

#include <string>
#include <vector>

#include "support/bytes.h"
#include "wire/debug_trap.h"

namespace wavestep::target {

/// The driver's view of a process, as AMD's note in a core file (NT_AMDGPU_CORE_STATE) has it.
struct CoreState {
  kfd_ioctl_get_version_args driver_version{};
  wire::RuntimeInfo runtime{};
  std::vector<wire::DeviceEntry> devices;
  std::vector<wire::QueueEntry> queues;
};

/// "gfx90a" for the driver's 90010.
std::string processor_of_version(uint32_t target_version);

Bytes encode_core_state(const CoreState& state);
/// Throws if the note is damaged or of a later version.
CoreState decode_core_state(ByteView note);

}  // namespace wavestep::target
