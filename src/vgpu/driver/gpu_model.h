#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vgpu/isa/arch.h"
#include "wire/debug_trap.h"

namespace wavestep::vgpu {

constexpr uint64_t kShaderMegahertz = 1700;
constexpr uint64_t kVramSize = uint64_t{16} << 30;
/// Where the runtime may place GPU memory.
constexpr uint64_t kLowestGpuAddress = uint64_t{1} << 24, kGpuAddressLimit = uint64_t{1} << 47;

// GPUs are numbered from 0.
constexpr uint32_t gpu_id_of(unsigned gpu) { return 4660 + gpu; }
constexpr unsigned pci_bus_of(unsigned gpu) { return 3 + gpu; }

uint64_t system_memory_size();

/// The text of each file that the kernel driver would have in sysfs, by path.
using Sysfs = std::map<std::string, std::string>;

/// The GPUs that one process sees. They are all alike.
struct GpuModel {
  /// Throws unless the virtual GPU can be that.
  explicit GpuModel(std::string_view target_id, bool has_small_bar = false, unsigned count = 1);

  /// The number of the GPU that the driver's interface knows by this id.
  std::optional<unsigned> find_gpu(uint32_t gpu_id) const;

  /// A CPU node and the GPUs' nodes. The runtime crashes rather than complains if a file is missing
  /// or at odds with another.
  Sysfs describe_topology() const;
  /// What a debugger is told of the same GPUs.
  std::vector<wire::DeviceEntry> describe_devices() const;

  const Arch* arch = nullptr;
  bool sramecc = false;
  bool xnack = false;  ///< Until the process sets it otherwise.
  bool small_bar;
  unsigned gpus;
};

}  // namespace wavestep::vgpu
