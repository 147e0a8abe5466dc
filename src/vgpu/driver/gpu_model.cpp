#include "vgpu/driver/gpu_model.h"

#include <unistd.h>

#include <initializer_list>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/target_id.h"
#include "support/text.h"
#include "vgpu/device/machine.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {
namespace {

/// Processor ids are unique in the machine, and those of GPUs have the top bit set.
uint64_t first_simd_id(unsigned gpu) { return 0x8000'1000 + gpu * uint64_t{0x1000}; }

/// The PCI device id of a card with that chip: an MI210, an MI300X or a Radeon RX 7900.
uint64_t device_id_of(const Arch& arch) {
  switch (arch.encoding) {
    case Encoding::Cdna2: return 0x740f;
    case Encoding::Cdna3: return 0x74a1;
    case Encoding::Rdna3: break;
  }
  return 0x744c;
}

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

std::string data_cache(unsigned gpu, uint64_t level, uint64_t kibibytes) {
  return properties({{"processor_id_low", first_simd_id(gpu)},
                     {"level", level},
                     {"size", kibibytes},
                     {"cache_line_size", 128},
                     {"type", 9},
                     {"sibling_map", 1}});
}

std::string cpu_node(const GpuModel& model) {
  return properties({{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                     {"simd_count", 0},
                     {"mem_banks_count", 1},
                     {"caches_count", 0},
                     // How HIP tells the size of the BAR.
                     {"io_links_count", model.small_bar ? 0 : model.gpus},
                     {"cpu_core_id_base", 0}});
}

std::string gpu_node(const GpuModel& model, unsigned gpu) {
  const Arch& arch = *model.arch;
  const unsigned simds_per_unit = arch.is_rdna() ? 2 : 4;
  const unsigned waves_per_unit = kMaxResidentWaves / kComputeUnits;
  constexpr uint64_t kWideDoorbells = 2 << 12, kSramEcc = 1 << 26, kDebugFirmware = 1 << 29;
  return properties(
      {{"cpu_cores_count", 0},
       {"simd_count", kComputeUnits * simds_per_unit},
       {"mem_banks_count", 1},
       {"caches_count", 2},
       {"io_links_count", 1},
       {"simd_id_base", first_simd_id(gpu)},
       {"max_waves_per_simd", waves_per_unit / simds_per_unit},
       {"lds_size_in_kb", arch.lds_size / 1024},
       {"num_gws", 64},
       {"wave_front_size", arch.wave_size},
       {"array_count", 1},
       {"simd_arrays_per_engine", 1},
       {"cu_per_simd_array", kComputeUnits},
       {"simd_per_cu", simds_per_unit},
       {"max_slots_scratch_cu", waves_per_unit},
       {"gfx_target_version", arch.version},
       {"vendor_id", 0x1002},
       {"device_id", device_id_of(arch)},
       {"location_id", pci_bus_of(gpu) << 8},
       {"domain", 0},
       {"drm_render_minor", wire::kRenderMinor + gpu},
       {"hive_id", 0},
       {"num_sdma_engines", 2},
       {"num_sdma_xgmi_engines", 0},
       {"num_sdma_queues_per_engine", 8},
       {"num_cp_queues", 24},
       {"max_engine_clk_fcompute", kShaderMegahertz},
       {"local_mem_size", 0},
       {"fw_version", 100},
       {"capability", kWideDoorbells | (model.sramecc ? kSramEcc : 0) | kDebugFirmware},
       {"sdma_fw_version", 20},
       {"unique_id", 1 + gpu},
       {"num_xcc", 1}});
}

}  // namespace

uint64_t system_memory_size() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

GpuModel::GpuModel(std::string_view target_id, bool has_small_bar, unsigned count)
    : small_bar(has_small_bar), gpus(count) {
  if (gpus == 0 || gpus > wire::kMaxGpus)
    fail("There can be 1 to {} virtual GPUs.", wire::kMaxGpus);
  const TargetId id = TargetId::parse(target_id).value_or(TargetId{});
  arch = find_arch(id.processor);
  if (arch == nullptr) {
    std::vector<std::string_view> names;
    for (const Arch& known : supported_archs()) names.push_back(known.name);
    fail("Unsupported architecture \"{}\"; the virtual GPU can be {}.", target_id,
         join(names, ", "));
  }
  if (arch->is_rdna() && (id.sramecc || id.xnack)) {
    fail("Unsupported architecture \"{}\"; {} has neither feature.", target_id, arch->name);
  }
  sramecc = id.sramecc.value_or(!arch->is_rdna());
  xnack = id.xnack.value_or(false);
}

std::optional<unsigned> GpuModel::find_gpu(uint32_t gpu_id) const {
  const unsigned gpu = gpu_id - gpu_id_of(0);
  return gpu < gpus ? std::optional(gpu) : std::nullopt;
}

Sysfs GpuModel::describe_topology() const {
  Sysfs files{{"/sys/module/amdgpu/initstate", "live\n"}};
  const auto add = [&](std::string_view path, std::string text) {
    files.emplace(strfmt("/sys/devices/virtual/kfd/kfd/topology/{}", path), std::move(text));
  };
  add("generation_id", "1\n");
  add("system_properties",
      properties({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}}));

  add("nodes/0/gpu_id", "0\n");
  add("nodes/0/properties", cpu_node(*this));
  add("nodes/0/mem_banks/0/properties", memory_bank(Heap::System, system_memory_size(), 64));

  // From these links the thunk derives those between GPUs, which can reach each other's memory
  // where the host can.
  for (unsigned gpu = 0; gpu < gpus; ++gpu) {
    const unsigned node = gpu + 1;
    const auto add_to_node = [&](std::string_view path, std::string text) {
      add(strfmt("nodes/{}/{}", node, path), std::move(text));
    };
    if (!small_bar) add(strfmt("nodes/0/io_links/{}/properties", gpu), pcie_link(0, node));
    add_to_node("gpu_id", strfmt("{}\n", gpu_id_of(gpu)));
    add_to_node("properties", gpu_node(*this, gpu));
    add_to_node("mem_banks/0/properties",
                memory_bank(small_bar ? Heap::PrivateVram : Heap::PublicVram, kVramSize, 4096));
    add_to_node("io_links/0/properties", pcie_link(node, 0));
    add_to_node("caches/0/properties", data_cache(gpu, 1, 16));
    add_to_node("caches/1/properties", data_cache(gpu, 2, 8192));
  }
  return files;
}

}  // namespace wavestep::vgpu
