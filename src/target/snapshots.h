#pragma once

#include <vector>

#include "target/gpu_objects.h"

namespace wavestep::target {

/// Memory of the GPU that the process itself need not have mapped.
struct DeviceMemory {
  AddressRange range;
  int file = -1;  ///< If it lies in a file, whose holes then need not be read.
  uint64_t file_offset = 0;
};

/// What a core file needs of a process's GPUs, besides what the process has mapped.
struct GpuSnapshot {
  /// The contents of AMD's NT_AMDGPU_CORE_STATE note. Empty if the process does not use the GPU.
  Bytes driver_state;
  std::vector<DeviceMemory> memory;
  /// More than the context-save areas can say about the waves that exceptions have stopped.
  std::vector<WaveStop> exceptions;
};

/// Capability: the back end can save its waves as the driver does.
class Snapshots {
 public:
  virtual ~Snapshots() = default;
  /// Only during a hold. Until that ends, every wave is in its queue's context-save area.
  virtual GpuSnapshot snapshot() = 0;
};

}  // namespace wavestep::target
