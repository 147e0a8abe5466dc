#include "main/gpu_options.h"

#include "main/program_check.h"

namespace wavestep {

vgpu::DriverOptions GpuOptions::for_driver(const std::string& program_architecture) const {
  return {.architecture = program_architecture,
          .small_bar = small_bar,
          .threads = threads,
          .gpus = gpus,
          .seed = seed,
          .architecture_for = [wanted = architecture](pid_t process) {
            return check_process(process, wanted);
          }};
}

}  // namespace wavestep
