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
uint32_t device_id_of(const Arch& arch) {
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

constexpr unsigned kWavesPerUnit = kMaxResidentWaves / kComputeUnits;

uint32_t capabilities_of(const GpuModel& model) {
  constexpr uint32_t kFourWatches = 1 << 7 | 2 << 8, kWideDoorbells = 2 << 12, kSramEcc = 1 << 26;
  // The debug interface, its launch overrides and modes, and firmware for them.
  constexpr uint32_t kDebugging = 7 << 15 | 1 << 29;
  const uint32_t precision = model.arch->is_rdna() ? 0 : wire::kHasPreciseMemory;
  return kFourWatches | kWideDoorbells | kDebugging | precision | (model.sramecc ? kSramEcc : 0);
}

uint32_t watch_mask_bits_of(const Arch& arch) {
  switch (arch.encoding) {
    case Encoding::Cdna2: return wire::watch_mask_bits(6, 29);
    case Encoding::Cdna3: return wire::watch_mask_bits(7, 30);
    case Encoding::Rdna3: break;
  }
  return wire::watch_mask_bits(7, 29);
}

wire::DeviceEntry device_entry(const GpuModel& model, unsigned gpu) {
  constexpr uint32_t kAmd = 0x1002;
  const Arch& arch = *model.arch;
  const unsigned simds_per_unit = arch.is_rdna() ? 2 : 4;
  return {.lds_base = kLocalAperture.begin,
          .lds_limit = kLocalAperture.end - 1,
          .scratch_base = kPrivateAperture.begin,
          .scratch_limit = kPrivateAperture.end - 1,
          .gpuvm_base = kLowestGpuAddress,
          .gpuvm_limit = kGpuAddressLimit - 1,
          .gpu_id = gpu_id_of(gpu),
          .location_id = pci_bus_of(gpu) << 8,
          .vendor_id = kAmd,
          .device_id = device_id_of(arch),
          .subsystem_vendor_id = kAmd,
          .fw_version = 100,
          .gfx_target_version = arch.version,
          .simd_count = kComputeUnits * simds_per_unit,
          .max_waves_per_simd = kWavesPerUnit / simds_per_unit,
          .array_count = kShaderEngines,
          .simd_arrays_per_engine = 1,
          .num_xcc = 1,
          .capability = capabilities_of(model),
          .debug_prop = watch_mask_bits_of(arch) |
                        (arch.encoding == Encoding::Cdna2 ? 0 : wire::kDispatchInfoAlwaysValid)};
}

std::string gpu_node(const GpuModel& model, unsigned gpu) {
  const Arch& arch = *model.arch;
  const wire::DeviceEntry device = device_entry(model, gpu);
  return properties({{"cpu_cores_count", 0},
                     {"simd_count", device.simd_count},
                     {"mem_banks_count", 1},
                     {"caches_count", 2},
                     {"io_links_count", 1},
                     {"simd_id_base", first_simd_id(gpu)},
                     {"max_waves_per_simd", device.max_waves_per_simd},
                     {"lds_size_in_kb", arch.lds_size / 1024},
                     {"num_gws", 64},
                     {"wave_front_size", arch.wave_size},
                     {"array_count", device.array_count},
                     {"simd_arrays_per_engine", device.simd_arrays_per_engine},
                     {"cu_per_simd_array", kComputeUnits / device.array_count},
                     {"simd_per_cu", device.simd_count / kComputeUnits},
                     {"max_slots_scratch_cu", kWavesPerUnit},
                     {"gfx_target_version", arch.version},
                     {"vendor_id", device.vendor_id},
                     {"device_id", device.device_id},
                     {"location_id", device.location_id},
                     {"domain", 0},
                     {"drm_render_minor", wire::kRenderMinor + gpu},
                     {"hive_id", 0},
                     {"num_sdma_engines", 2},
                     {"num_sdma_xgmi_engines", 0},
                     {"num_sdma_queues_per_engine", 8},
                     {"num_cp_queues", 24},
                     {"max_engine_clk_fcompute", kShaderMegahertz},
                     {"local_mem_size", 0},
                     {"fw_version", device.fw_version},
                     {"capability", device.capability},
                     {"debug_prop", device.debug_prop},
                     {"sdma_fw_version", 20},
                     {"unique_id", 1 + gpu},
                     {"num_xcc", device.num_xcc}});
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

std::vector<wire::DeviceEntry> GpuModel::describe_devices() const {
  std::vector<wire::DeviceEntry> devices(gpus);
  for (unsigned gpu = 0; gpu < gpus; ++gpu) devices[gpu] = device_entry(*this, gpu);
  return devices;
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
