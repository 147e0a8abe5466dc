#include <cstdio>

#include "main/command_line.h"
#include "main/program_check.h"
#include "target/ptrace/launch.h"
#include "target/virtual/virtual_gpu.h"

namespace wavestep {
namespace {

int perform(const DebugOptions& options) {
  target::reserve_child_signal();
  const GpuOptions& gpu = options.gpu;
  engine::Backends backends{
      .choose_architecture =
          [&](const std::string& path) {
            return check_program(path, gpu.architecture).architecture;
          },
      .make_gpu =
          [&](const std::string& architecture) {
            return target::make_virtual_gpu(gpu.for_driver(architecture));
          },
      .launch = target::launch_traced,
      .attach = target::attach_traced,
  };
  return cli::run_session(options.session, std::move(backends));
}

int perform(const RunOptions& options) { return run_command(options); }

int perform(const TextRequest& request) { return std::puts(request.text.c_str()) < 0 ? 1 : 0; }

}  // namespace
}  // namespace wavestep

int main(int argc, char** argv) {
  try {
    return std::visit([](const auto& request) { return wavestep::perform(request); },
                      wavestep::parse_command_line({argv, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavestep: %s\n", error.what());
    return 1;
  }
}
