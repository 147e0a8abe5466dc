#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "vgpu/device/device.h"
#include "vgpu/driver/memory_file.h"
#include "vgpu/driver/process_gate.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {

/// What the driver holds for one client, from its first message until it ends or execs.
struct Process {
  struct Allocation {
    Mapping mapping;
    MemoryFile::Block block;  ///< Empty for doorbells and for the process's own pages.
    bool is_mapped = false;
  };

  /// Throws if the file has no room for another process.
  Process(pid_t id, std::shared_ptr<MemoryFile> memory_file);

  const pid_t pid;
  const std::shared_ptr<MemoryFile> file;
  const MemoryFile::Block control_block;
  const MemoryFile::Block private_memory;
  wire::ControlBlock& control;
  ProcessGate gate;
  /// The address of the runtime's r_debug, or zero while that is unknown.
  std::atomic<uint64_t> r_debug = 0;

  // Only for the thread that serves this process.
  std::map<uint64_t, Allocation> allocations;  ///< By handle.
  uint64_t last_handle = 0;

  /// There by the time that anyone else sees the process. Last, so that its threads end first.
  std::optional<Device> device;
};

}  // namespace wavestep::vgpu
