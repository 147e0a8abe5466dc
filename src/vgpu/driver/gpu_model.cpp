#include "vgpu/driver/gpu_model.h"

#include <unistd.h>

#include <initializer_list>
#include <string_view>

#include "support/format.h"
#include "vgpu/device/machine.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {
namespace {

constexpr uint64_t kFirstSimdId = 0x8000'1000;

std::string properties(std::initializer_list<std::pair<std::string_view, uint64_t>> list) {
  std::string text;
  for (const auto& [name, value] : list) text += strfmt("{} {}\n", name, value);
  return text;
}

enum class Heap : uint64_t { System, PublicVram, PrivateVram };

std::string memory_bank(Heap heap, uint64_t size, uint64_t width) {
  return properties({{"heap_type", static_cast<uint64_t>(heap)},
                     {"size_in_bytes", size},
                     {"flags", 0},
                     {"width", width},
                     {"mem_clk_max", 1600}});
}

std::string pcie_link(uint64_t from, uint64_t to) {
  return properties(
      {{"type", 2}, {"node_from", from}, {"node_to", to}, {"weight", 20}, {"flags", 1}});
}

std::string data_cache(uint64_t level, uint64_t kibibytes) {
  return properties({{"processor_id_low", kFirstSimdId},
                     {"level", level},
                     {"size", kibibytes},
                     {"cache_line_size", 128},
                     {"type", 9},
                     {"sibling_map", 1}});
}

std::string cpu_node(bool small_bar) {
  return properties({{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                     {"simd_count", 0},
                     {"mem_banks_count", 1},
                     {"caches_count", 0},
                     {"io_links_count", small_bar ? 0 : 1},  // How HIP tells the size of the BAR.
                     {"cpu_core_id_base", 0}});
}

std::string gpu_node(const Arch& arch) {
  constexpr uint64_t kWideDoorbells = 2 << 12, kSramEcc = 1 << 26, kDebugFirmware = 1 << 29;
  return properties({{"cpu_cores_count", 0},
                     {"simd_count", kComputeUnits * kSimdsPerUnit},
                     {"mem_banks_count", 1},
                     {"caches_count", 2},
                     {"io_links_count", 1},
                     {"simd_id_base", kFirstSimdId},
                     {"max_waves_per_simd", kWavesPerSimd},
                     {"lds_size_in_kb", arch.lds_size / 1024},
                     {"num_gws", 64},
                     {"wave_front_size", arch.wave_size},
                     {"array_count", 1},
                     {"simd_arrays_per_engine", 1},
                     {"cu_per_simd_array", kComputeUnits},
                     {"simd_per_cu", kSimdsPerUnit},
                     {"max_slots_scratch_cu", kSimdsPerUnit * kWavesPerSimd},
                     {"gfx_target_version", arch.version},
                     {"vendor_id", 0x1002},
                     {"device_id", 0x740f},
                     {"location_id", kPciBus << 8},
                     {"domain", 0},
                     {"drm_render_minor", wire::kRenderMinor},
                     {"hive_id", 0},
                     {"num_sdma_engines", 2},
                     {"num_sdma_xgmi_engines", 0},
                     {"num_sdma_queues_per_engine", 8},
                     {"num_cp_queues", 24},
                     {"max_engine_clk_fcompute", kShaderMegahertz},
                     {"local_mem_size", 0},
                     {"fw_version", 100},
                     {"capability", kWideDoorbells | kSramEcc | kDebugFirmware},
                     {"sdma_fw_version", 20},
                     {"unique_id", 1},
                     {"num_xcc", 1}});
}

}  // namespace

uint64_t system_memory_size() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::map<std::string, std::string> describe_topology(const Arch& arch, bool small_bar) {
  std::map<std::string, std::string> files{{"/sys/module/amdgpu/initstate", "live\n"}};
  const auto add = [&](std::string_view path, std::string text) {
    files.emplace(strfmt("/sys/devices/virtual/kfd/kfd/topology/{}", path), std::move(text));
  };
  add("generation_id", "1\n");
  add("system_properties",
      properties({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}}));

  add("nodes/0/gpu_id", "0\n");
  add("nodes/0/properties", cpu_node(small_bar));
  add("nodes/0/mem_banks/0/properties", memory_bank(Heap::System, system_memory_size(), 64));
  if (!small_bar) add("nodes/0/io_links/0/properties", pcie_link(0, 1));

  add("nodes/1/gpu_id", strfmt("{}\n", kGpuId));
  add("nodes/1/properties", gpu_node(arch));
  add("nodes/1/mem_banks/0/properties",
      memory_bank(small_bar ? Heap::PrivateVram : Heap::PublicVram, kVramSize, 4096));
  add("nodes/1/io_links/0/properties", pcie_link(1, 0));
  add("nodes/1/caches/0/properties", data_cache(1, 16));
  add("nodes/1/caches/1/properties", data_cache(2, 8192));
  return files;
}

}  // namespace wavestep::vgpu
