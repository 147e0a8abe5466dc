// Questions about the driver and the GPU, and settings.

#include <cerrno>
#include <utility>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

int get_version(Process&, kfd_ioctl_get_version_args& version) {
  version = {.major_version = 1, .minor_version = 14};
  return 0;
}

int get_apertures(Process& process, kfd_ioctl_get_process_apertures_new_args& request) {
  const kfd_process_device_apertures apertures{.lds_base = kLocalAperture.begin,
                                               .lds_limit = kLocalAperture.end - 1,
                                               .scratch_base = kPrivateAperture.begin,
                                               .scratch_limit = kPrivateAperture.end - 1,
                                               .gpuvm_base = kLowestGpuAddress,
                                               .gpuvm_limit = kGpuAddressLimit - 1,
                                               .gpu_id = kGpuId};
  if (std::exchange(request.num_of_nodes, 1) == 0) return 0;  // It only asks how many there are.
  const size_t written =
      process.gate.write_host(request.kfd_process_device_apertures_ptr, bytes_of(apertures));
  return written == sizeof apertures ? 0 : EFAULT;
}

int get_clocks(Process& process, kfd_ioctl_get_clock_counters_args& clocks) {
  clocks.gpu_clock_counter = clocks.gpu_id == kGpuId ? process.gate.real_time_clock() : 0;
  clocks.cpu_clock_counter = clocks.system_clock_counter = ProcessGate::system_clock();
  clocks.system_clock_freq = std::nano::den;
  return 0;
}

int get_tile_config(Process&, kfd_ioctl_get_tile_config_args& config) {
  config.num_tile_configs = config.num_macro_tile_configs = 0;
  return config.gpu_id == kGpuId ? 0 : EINVAL;
}

int set_xnack_mode(Process&, kfd_ioctl_set_xnack_mode_args& mode) {
  if (mode.xnack_enabled > 0) return EPERM;
  mode.xnack_enabled = 0;
  return 0;
}

int enable_runtime(Process& process, wire::RuntimeEnableArguments& request) {
  if ((request.mode_mask & wire::kRuntimeEnableModeEnable) != 0) process.r_debug = request.r_debug;
  // Says that the driver writes core dumps, or ROCm 6 would try to write one itself.
  request.capabilities_mask = uint32_t{1} << 31;
  return 0;
}

/// For a setting that makes no difference to a GPU without caches or a trap handler.
template <class Arguments>
int accept(Process&, Arguments& request) {
  return request.gpu_id == kGpuId ? 0 : EINVAL;
}

/// ROCm 5 probes for a debug interface that only AMD's own build of the driver has.
constexpr uint32_t kOutOfTreeDebugTrap = 0x82;

constexpr Ioctl kIoctls[] = {
    handle<get_version>(AMDKFD_IOC_GET_VERSION),
    handle<get_apertures>(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW),
    handle<get_clocks>(AMDKFD_IOC_GET_CLOCK_COUNTERS),
    handle<get_tile_config>(AMDKFD_IOC_GET_TILE_CONFIG),
    handle<set_xnack_mode>(AMDKFD_IOC_SET_XNACK_MODE),
    handle<enable_runtime>(wire::kRuntimeEnable),
    handle<accept<kfd_ioctl_acquire_vm_args>>(AMDKFD_IOC_ACQUIRE_VM),
    handle<accept<kfd_ioctl_set_memory_policy_args>>(AMDKFD_IOC_SET_MEMORY_POLICY),
    handle<accept<kfd_ioctl_set_scratch_backing_va_args>>(AMDKFD_IOC_SET_SCRATCH_BACKING_VA),
    handle<accept<kfd_ioctl_set_trap_handler_args>>(AMDKFD_IOC_SET_TRAP_HANDLER),
    {kOutOfTreeDebugTrap, [](Process&, ByteSpan) { return EINVAL; }},
};

}  // namespace

std::span<const Ioctl> device_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
