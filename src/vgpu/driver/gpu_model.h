#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "vgpu/isa/arch.h"

namespace wavestep::vgpu {

constexpr uint32_t kGpuId = 4660;
constexpr unsigned kPciBus = 3;
constexpr uint64_t kShaderMegahertz = 1700;
constexpr uint64_t kVramSize = uint64_t{16} << 30;
/// Where the runtime may place GPU memory.
constexpr uint64_t kLowestGpuAddress = uint64_t{1} << 24, kGpuAddressLimit = uint64_t{1} << 47;

uint64_t system_memory_size();

/// The text of each file that the kernel driver would have in sysfs, by path: a CPU node and a GPU
/// node. The runtime crashes rather than complains if one of these is missing or at odds.
std::map<std::string, std::string> describe_topology(const Arch& arch, bool small_bar);

}  // namespace wavestep::vgpu
