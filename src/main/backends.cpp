#include "main/backends.h"

#include <algorithm>

#include "main/platforms.h"
#include "main/program_check.h"
#include "support/error.h"
#include "support/text.h"
#include "target/core/core.h"
#include "target/dbgapi/dbgapi_gpu.h"
#include "target/dbgapi/probe.h"
#include "target/ptrace/launch.h"
#include "target/virtual/virtual_gpu.h"
#include "vgpu/debug_trap/library_route.h"

namespace wavestep {
namespace {

using Choice = GpuOptions::Choice;
using Backend = GpuOptions::Backend;
namespace dbgapi = target::dbgapi;

/// One of the flags that only the virtual GPU can honour, if any was given.
std::optional<std::string_view> virtual_flag_in(const GpuOptions& gpu) {
  if (gpu.backend == Backend::Direct) return "--backend=direct";
  if (gpu.architecture) return "--arch";
  if (gpu.small_bar) return "--small-bar";
  if (gpu.gpus != 1) return "--gpus";
  if (gpu.threads != 0) return "--gpu-threads";
  if (gpu.seed) return "--seed";
  return std::nullopt;
}

/// The kinds of the machine's GPUs that can be debugged. Throws, with what to do, if there is none.
std::vector<std::string> real_gpus() {
  const dbgapi::Hardware hardware = dbgapi::probe_hardware();
  if (const std::optional<std::string> obstacle = hardware.obstacle()) fail("{}", *obstacle);
  std::vector<std::string> kinds;
  for (const dbgapi::SystemGpu& gpu : hardware.gpus) {
    if (gpu.problem.empty() && std::ranges::count(kinds, gpu.architecture) == 0) {
      kinds.push_back(gpu.architecture);
    }
  }
  return kinds;
}

std::unique_ptr<target::Gpu> attach_gpu(pid_t process, const GpuOptions& gpu) {
  if (gpu.backend == Backend::Direct) fail("Its GPU is out of reach with --backend=direct.");
  if (vgpu::is_on_virtual_driver(process)) return dbgapi::make_gpu(other_virtual_driver());
  if (gpu.choice == Choice::Virtual) fail("It was not started by \"wavestep run\".");
  real_gpus();
  return dbgapi::make_gpu(real_driver());
}

engine::Backends host_backends(const GpuOptions& gpu) {
  return {.launch = target::launch_traced,
          .attach = target::attach_traced,
          .attach_gpu = [gpu](pid_t process) { return attach_gpu(process, gpu); },
          .open_core = target::open_core,
          .write_core = target::write_core};
}

ChosenBackends on_hardware(const GpuOptions& gpu, const std::vector<std::string>& kinds) {
  engine::Backends backends = host_backends(gpu);
  backends.choose_architecture = [kinds](const std::string& path) {
    return check_program_on(path, kinds);
  };
  backends.make_gpu = [](const std::string&) { return dbgapi::make_gpu(real_driver()); };
  return {backends, strfmt("Using this machine's GPU ({}); --gpu=virtual takes the virtual one.",
                           join(kinds, ", "))};
}

ChosenBackends on_virtual_gpu(const GpuOptions& gpu) {
  const bool uses_library = gpu.backend == Backend::Dbgapi;
  engine::Backends backends = host_backends(gpu);
  backends.choose_architecture = [gpu](const std::string& path) {
    return check_program(path, gpu.architecture).architecture;
  };
  backends.make_gpu = [gpu, uses_library](const std::string& architecture) {
    if (uses_library && !architecture.empty()) dbgapi::require_library_for(architecture);
    const vgpu::DriverOptions options = gpu.for_driver(architecture);
    return uses_library ? dbgapi::make_gpu(own_virtual_driver(options))
                        : target::make_virtual_gpu(options);
  };
  return {backends, strfmt("Using the virtual GPU{}.", uses_library ? " through amd-dbgapi" : "")};
}

}  // namespace

ChosenBackends choose_backends(const GpuOptions& gpu, const std::optional<std::string>& program) {
  target::reserve_child_signal();
  const std::optional<std::string_view> virtual_flag = virtual_flag_in(gpu);
  if (gpu.choice == Choice::Hardware) {
    if (virtual_flag) fail("{} needs the virtual GPU: leave out --gpu=hardware.", *virtual_flag);
    return on_hardware(gpu, real_gpus());
  }
  ChosenBackends fallback = on_virtual_gpu(gpu);
  if (gpu.choice == Choice::Virtual || virtual_flag || !dbgapi::has_driver()) return fallback;
  try {
    const std::vector<std::string> kinds = real_gpus();
    if (program) check_program_on(*program, kinds);
    return on_hardware(gpu, kinds);
  } catch (const Error& error) {
    fallback.announcement += strfmt(" The real one cannot be used: {}", error.what());
    return fallback;
  }
}

}  // namespace wavestep
