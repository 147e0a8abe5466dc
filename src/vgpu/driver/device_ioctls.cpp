// Questions about the driver and the GPU, and settings.

#include <algorithm>
#include <cerrno>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

int get_version(Process&, kfd_ioctl_get_version_args& version) {
  version = wire::kKfdVersion;
  return 0;
}

int get_apertures(Process& process, kfd_ioctl_get_process_apertures_new_args& request) {
  const unsigned count = std::min(request.num_of_nodes, process.model.gpus);
  request.num_of_nodes = count != 0 ? count : process.model.gpus;  // Zero asks how many there are.
  for (unsigned gpu = 0; gpu < count; ++gpu) {
    const kfd_process_device_apertures apertures{.lds_base = kLocalAperture.begin,
                                                 .lds_limit = kLocalAperture.end - 1,
                                                 .scratch_base = kPrivateAperture.begin,
                                                 .scratch_limit = kPrivateAperture.end - 1,
                                                 .gpuvm_base = kLowestGpuAddress,
                                                 .gpuvm_limit = kGpuAddressLimit - 1,
                                                 .gpu_id = gpu_id_of(gpu)};
    const uint64_t address = request.kfd_process_device_apertures_ptr + gpu * sizeof apertures;
    if (process.gate.write_host(address, bytes_of(apertures)) != sizeof apertures) return EFAULT;
  }
  return 0;
}

int get_clocks(Process& process, kfd_ioctl_get_clock_counters_args& clocks) {
  clocks.gpu_clock_counter =
      process.model.find_gpu(clocks.gpu_id) ? process.gate.real_time_clock() : 0;
  clocks.cpu_clock_counter = clocks.system_clock_counter = ProcessGate::system_clock();
  clocks.system_clock_freq = std::nano::den;
  return 0;
}

int get_tile_config(Process& process, kfd_ioctl_get_tile_config_args& config) {
  config.num_tile_configs = config.num_macro_tile_configs = 0;
  return process.model.find_gpu(config.gpu_id) ? 0 : EINVAL;
}

int set_xnack_mode(Process& process, kfd_ioctl_set_xnack_mode_args& mode) {
  MemoryMap& memory = process.device->machine().memory;
  if (mode.xnack_enabled < 0) {
    mode.xnack_enabled = memory.has_xnack() ? 1 : 0;
    return 0;
  }
  if (!process.device->access()->queues().empty()) return EBUSY;
  if (mode.xnack_enabled != 0 && process.model.arch->is_rdna()) return EPERM;
  memory.set_xnack(mode.xnack_enabled != 0);
  return 0;
}

int enable_runtime(Process& process, wire::RuntimeEnableArguments& request) {
  if (const int error = process.debug_target->enable_runtime(*process.device, request))
    return error;
  if ((request.mode_mask & wire::kRuntimeEnableModeEnable) != 0) process.r_debug = request.r_debug;
  // Says that the driver writes core dumps, or ROCm 6 would try to write one itself.
  request.capabilities_mask = uint32_t{1} << 31;
  return 0;
}

/// For a setting that makes no difference to a GPU without caches or a trap handler.
template <class Arguments>
int accept(Process& process, Arguments& request) {
  return process.model.find_gpu(request.gpu_id) ? 0 : EINVAL;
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
    // A debugger has a socket of its own.
    {wire::ioctl_number(wire::kDebugTrap), [](Process&, ByteSpan) { return EPERM; }},
    {kOutOfTreeDebugTrap, [](Process&, ByteSpan) { return EINVAL; }},
};

}  // namespace

std::span<const Ioctl> device_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
