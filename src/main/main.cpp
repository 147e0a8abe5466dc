#include <cstdio>

#include "main/backends.h"
#include "main/command_line.h"
#include "ui/dap/server.h"
#include "ui/mi/connection.h"

namespace wavestep {
namespace {

int perform(const DebugOptions& options) {
  cli::SessionOptions session = options.session;
  ChosenBackends chosen = choose_backends(options.gpu, session.program);
  // A process that runs already, or has left a core file, has made its own choice.
  if (!session.banner.empty() && !session.process && session.cores.empty()) {
    session.banner += "\n" + chosen.announcement;
  }
  session.open_channel = mi::connect;
  return cli::run_session(session, std::move(chosen.backends));
}

int perform(const AdapterOptions& options) {
  return dap::serve([&](const dap::GpuFlags& flags, const std::optional<std::string>& program) {
    GpuOptions gpu = options.gpu;
    for (const auto& [name, value] : flags) set_gpu_option(name, value, gpu);
    ChosenBackends chosen = choose_backends(gpu, program);
    return dap::GpuChoice{std::move(chosen.backends), std::move(chosen.announcement)};
  });
}

int perform(const RunOptions& options) { return run_command(options); }

int perform(const CheckOptions& options) { return check_command(options); }

int perform(const DoctorOptions& options) { return run_doctor(options); }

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
