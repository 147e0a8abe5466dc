// The part of Debugger that deals with core files.

#include <filesystem>

#include "engine/control/wave_signal.h"
#include "engine/debugger.h"
#include "engine/launches/fault_report.h"
#include "engine/process/core_images.h"
#include "engine/program/flaws.h"
#include "support/error.h"
#include "support/scope_exit.h"

namespace wavestep::engine {
namespace {

/// That of the core's GPU, or else the first that its program was built for.
std::string architecture_of(const target::Core& core, Program& program) {
  if (const auto agents = core.gpu->agents(); !agents.empty()) return agents.front().architecture;
  const auto embedded = program.module_in_file(core.images.front().name)->embedded_code_objects();
  return embedded.empty() ? "" : embedded.front().target_id;
}

}  // namespace

void Debugger::require_live_process() {
  run();
  if (!is_live())
    fail("That needs a live process, and this is a core file. Use \"run\" to start one.");
}

CoreStory Debugger::open_core(std::vector<std::string> paths, const std::string& program) {
  std::string chosen = is_script() ? "" : program_.path();
  if (!program.empty()) {
    const bool is_here = access(program.c_str(), F_OK) == 0;
    chosen =
        std::filesystem::absolute(is_here ? program : find_executable(program)).lexically_normal();
  }
  target::Core core = backends_.open_core(paths, chosen);
  if (is_running()) kill();
  for (const std::string& warning : core.warnings) observer_.warning(warning);
  if (!core.images.empty() && core.images.front().stand_in.empty()) {
    const std::string& path = core.images.front().name;
    const bool is_new = path != program_.path();
    program_.open(path, architecture_of(core, program_));
    if (is_new) script_.clear();
    if (const auto flaw = is_new ? worst_flaw(program_) : std::nullopt) observer_.warning(*flaw);
  }

  core_paths_ = std::move(paths);
  begin_run(std::move(core.host), std::move(core.gpu));
  load_core_images(process(), core, observer_);
  breakpoints_.code_changed();

  CoreStory story{core.command_line, core.signal};
  focus().select_thread(Thread::of_host(core.focus.thread));
  const auto wave_for = [&](target::WaveId id) {
    return Thread::of_wave(process().gpu().find_wave(id).value());
  };
  std::optional<target::WaveId> shown = core.focus.wave;
  if (!shown && !core.exceptions.empty()) shown = core.exceptions.back().wave;
  for (const target::WaveStop& exception : core.exceptions) {
    const Thread wave = wave_for(exception.wave);
    story.stops.push_back(exception.wave == shown
                              ? signal_stop(process(), wave, exception)
                              : Stop{Stop::Reason::Signal, wave, signal_for(exception.reason)});
    if (exception.wave == shown) focus().follow(story.stops.back(), true);
  }
  if (core.focus.wave) {
    focus().select_thread(wave_for(*core.focus.wave));
    focus().select_lane(core.focus.lane);
  }
  return story;
}

void Debugger::write_core(const std::string& path) {
  require_live_process();
  if (is_in_past()) fail("A core file is of the present. Use \"record goto end\" to return there.");
  target::Host& host = process().host();
  const GpuHold waves(&process());
  host.hold();
  const ScopeExit release([&] { host.release(); });
  const KnownThread& thread = focus().thread();
  target::CoreRemarks remarks{thread.host_id};
  if (thread.is_wave()) remarks = {host.pid(), thread.wave.id, thread.lane};
  backends_.write_core(path, host, process().gpu(), remarks);
}

}  // namespace wavestep::engine
