#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "vgpu/debug_trap/debug_target.h"
#include "vgpu/device/device.h"
#include "vgpu/driver/allocations.h"
#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/memory_file.h"
#include "vgpu/driver/process_gate.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {

/// What the driver holds for one client, from its first message until it ends or execs.
struct Process {
  /// Throws if the file has no room for another process. A debugger may have a target already.
  Process(pid_t id, const GpuModel& gpus, std::shared_ptr<MemoryFile> memory_file,
          std::shared_ptr<DebugTarget> target = nullptr);

  /// Writes every wave to its queue's context-save area, for a core file. Not under the device's
  /// lock. With a hold on the device, the areas stay true to the waves.
  DebugSnapshot save_waves() { return debug_target->save_waves(*device, r_debug); }

  const pid_t pid;
  const GpuModel model;
  const std::shared_ptr<MemoryFile> file;
  const std::shared_ptr<const MemoryFile::Block> control_block;
  const std::shared_ptr<const MemoryFile::Block> private_memory;
  wire::ControlBlock& control;
  ProcessGate gate;
  const std::shared_ptr<DebugTarget> debug_target;
  /// The address of the runtime's r_debug, or zero while that is unknown.
  std::atomic<uint64_t> r_debug = 0;

  // Only for the thread that serves this process.
  Allocations allocations;
  std::map<uint64_t, Allocation> placed_buffers;  ///< Those that libdrm mapped, by address.

  /// There by the time that anyone else sees the process. Last, so that its threads end first.
  std::optional<Device> device;
};

}  // namespace wavestep::vgpu
