#include "target/dbgapi/probe.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "support/target_id.h"
#include "support/unique_fd.h"
#include "target/core_state.h"
#include "target/dbgapi/library.h"
#include "wire/kfd.h"

namespace wavestep::target::dbgapi {
namespace {

constexpr const char* kDevice = "/dev/kfd";
constexpr std::string_view kTopology = "/sys/devices/virtual/kfd/kfd/topology";
/// The version of the driver's interface that brought the debug trap.
constexpr uint32_t kOldestMinor = 13;
// Bits of a node's capability.
constexpr uint64_t kHasDebugTrap = 1U << 15, kHasDebugFirmware = 1U << 29;

constexpr const char* kHowToGetTheDriver =
    "Load the amdgpu module; in a container, pass /dev/kfd and /dev/dri.";

struct Node {
  uint32_t gpu_id = 0;
  std::map<std::string, uint64_t> properties;

  uint64_t property(const std::string& name) const {
    return properties.contains(name) ? properties.at(name) : 0;
  }
};

std::vector<Node> gpu_nodes() {
  std::vector<Node> nodes;
  for (unsigned index = 0;; ++index) {
    const std::string folder = strfmt("{}/nodes/{}", kTopology, index);
    std::ifstream id(folder + "/gpu_id");
    if (!id) return nodes;
    // A CPU's id is zero, and that of a GPU outside this container cannot be read.
    Node node;
    if (!(id >> node.gpu_id) || node.gpu_id == 0) continue;
    std::ifstream lines(folder + "/properties");
    for (std::string name; lines >> name;) lines >> node.properties[name];
    nodes.push_back(std::move(node));
  }
}

Finding probe_driver() {
  if (!has_driver()) {
    return {false, "AMD's compute driver is not loaded.", kHowToGetTheDriver};
  }
  const UniqueFd device(open(kDevice, O_RDWR | O_CLOEXEC));
  kfd_ioctl_get_version_args version{};
  if (!device || ioctl(device.get(), AMDKFD_IOC_GET_VERSION, &version) != 0) {
    return {true, "AMD's compute driver is loaded."};
  }
  const std::string found = strfmt("AMD's compute driver has interface version {}.{}",
                                   version.major_version, version.minor_version);
  if (version.major_version == 1 && version.minor_version >= kOldestMinor) {
    return {true, found + "."};
  }
  return {false, strfmt("{}, and debugging needs 1.{} or later.", found, kOldestMinor),
          "Use Linux 6.5 or later, or ROCm's amdgpu-dkms."};
}

Finding probe_device_file(const std::string& path) {
  if (UniqueFd(open(path.c_str(), O_RDWR | O_CLOEXEC))) {
    return {true, "The GPU's device files can be opened."};
  }
  const int error = errno;
  return {false, strfmt("{} cannot be opened: {}.", path, std::strerror(error)),
          error == EACCES ? "Join its group (sudo usermod -aG render,video $USER) and log in again."
                          : kHowToGetTheDriver};
}

Finding probe_render_node(const Node& node) {
  return probe_device_file(strfmt("/dev/dri/renderD{}", node.property("drm_render_minor")));
}

/// One GPU is enough: a container is often given only some of them.
Finding probe_permissions(const std::vector<Node>& nodes) {
  Finding finding = probe_device_file(kDevice);
  if (!finding.is_ok) return finding;
  for (const Node& node : nodes) {
    finding = probe_render_node(node);
    if (finding.is_ok) break;
  }
  return finding;
}

std::optional<std::string> lack_in(const Library& library, const std::string& processor) {
  if (library.architectures().contains(processor)) return std::nullopt;
  return strfmt("amd-dbgapi {} does not know the {}; install that of a later ROCm.",
                library.version(), processor);
}

SystemGpu describe(const Node& node, const Library* library) {
  const uint64_t capability = node.property("capability");
  SystemGpu gpu{processor_of_version(node.property("gfx_target_version")), node.gpu_id};
  if (const Finding file = probe_render_node(node); !file.is_ok) {
    gpu.problem = file.found;
  } else if ((capability & kHasDebugTrap) == 0) {
    gpu.problem = strfmt("The driver cannot debug a {}.", gpu.architecture);
  } else if ((capability & kHasDebugFirmware) == 0) {
    gpu.problem = strfmt("The firmware of the {} is too old for debugging; update linux-firmware.",
                         gpu.architecture);
  } else if (library != nullptr) {
    gpu.problem = lack_in(*library, gpu.architecture).value_or("");
  }
  return gpu;
}

}  // namespace

std::optional<std::string> Hardware::obstacle() const {
  for (const Finding* finding : {&driver, &permissions, &library}) {
    if (!finding->is_ok) return strfmt("{} {}", finding->found, finding->remedy);
  }
  if (gpus.empty()) return "The driver has found no GPU.";
  const auto is_fit = [](const SystemGpu& gpu) { return gpu.problem.empty(); };
  return std::ranges::any_of(gpus, is_fit) ? std::nullopt : std::optional(gpus.front().problem);
}

bool has_driver() { return std::ifstream(strfmt("{}/generation_id", kTopology)).is_open(); }

void require_library_for(const std::string& target) {
  const auto lack = lack_in(*Library::open(), processor_of(target));
  if (lack) fail("{}", *lack);
}

Hardware probe_hardware() {
  const std::vector<Node> nodes = gpu_nodes();
  Hardware hardware{.driver = probe_driver(), .permissions = probe_permissions(nodes)};
  std::shared_ptr<Library> library;
  try {
    library = Library::open();
    hardware.library = {true,
                        strfmt("amd-dbgapi {} is at {}.", library->version(), library->path())};
  } catch (const Error& error) {
    hardware.library = {false, error.what(),
                        "Install rocm-dbgapi of ROCm 5.6 to 7 (on Debian, librocm-dbgapi0), or set "
                        "ROCM_PATH to where it is."};
  }
  for (const Node& node : nodes) hardware.gpus.push_back(describe(node, library.get()));
  return hardware;
}

}  // namespace wavestep::target::dbgapi
