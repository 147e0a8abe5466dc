#include "main/backends.h"

#include "main/program_check.h"
#include "target/ptrace/launch.h"
#include "target/virtual/virtual_gpu.h"

namespace wavestep {

engine::Backends make_backends(const GpuOptions& gpu) {
  target::reserve_child_signal();
  return {
      .choose_architecture =
          [gpu](const std::string& path) {
            return check_program(path, gpu.architecture).architecture;
          },
      .make_gpu =
          [gpu](const std::string& architecture) {
            return target::make_virtual_gpu(gpu.for_driver(architecture));
          },
      .launch = target::launch_traced,
      .attach = target::attach_traced,
  };
}

}  // namespace wavestep
