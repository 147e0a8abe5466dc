#include "engine/debugger.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <filesystem>
#include <fstream>

#include "engine/check/reports.h"
#include "engine/program/flaws.h"
#include "support/error.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

bool wants_checks(const ControlSettings& settings) {
  return settings.reports && settings.reports->is_on();
}

/// The program that a script's first line names.
std::optional<std::string> interpreter_of(const std::string& path) {
  std::array<char, 256> start{};  // As much as Linux reads.
  std::ifstream(path, std::ios::binary).read(start.data(), start.size() - 1);
  std::string_view line = start.data();
  if (!line.starts_with("#!")) return std::nullopt;
  line = line.substr(2, line.find('\n') - 2);
  if (line.ends_with('\r')) {
    fail("{}: its first line ends in CRLF, so Linux cannot find its interpreter.", path);
  }
  return std::string(take_word(line));
}

bool has_gpu_code(Program& program, const std::string& path) {
  try {
    return !program.module_in_file(path)->embedded_code_objects().empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

/// All that ends with the process.
struct Debugger::Run {
  Run(Debugger& debugger, std::unique_ptr<target::Host> host, std::unique_ptr<target::Gpu> gpu)
      : process(debugger.program_, std::move(host), std::move(gpu)),
        sites(process),
        watch_sites(process),
        loaders(process, sites, debugger.observer_,
                [&debugger] { debugger.breakpoints_.code_changed(); }),
        control({process, sites, loaders, debugger.breakpoints_, debugger.control_settings_,
                 debugger.observer_, debugger.interrupts_.get()}) {}

  Process process;
  Sites sites;
  WatchSites watch_sites;
  LoaderWatch loaders;
  RunControl control;
  std::optional<Focus> focus;
};

Debugger::Debugger(Backends backends, Observer& observer)
    : backends_(std::move(backends)),
      observer_(observer),
      interrupts_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

Debugger::~Debugger() = default;

void Debugger::open(const std::string& name) {
  if (!core_paths_.empty()) {
    open_core(core_paths_, name);
    return;
  }
  const std::string found = access(name.c_str(), F_OK) == 0 ? name : find_executable(name);
  const std::string path = std::filesystem::absolute(found).lexically_normal();
  std::string architecture = backends_.choose_architecture(path);
  const std::optional<std::string> interpreter = interpreter_of(path);
  if (is_running()) kill();
  program_.open(interpreter.value_or(path), std::move(architecture));
  script_ = interpreter ? path : "";
  breakpoints_.code_changed();
  if (is_script()) return;
  if (const std::optional<std::string> flaw = worst_flaw(program_)) observer_.warning(*flaw);
}

Debugger::Run& Debugger::run() {
  if (!run_) fail("The program is not being run.");
  return *run_;
}

Process& Debugger::process() { return run().process; }

Focus& Debugger::focus() { return *run().focus; }

RunControl& Debugger::control() { return run().control; }

View Debugger::view() {
  return run_ && focus().is_alive() && !focus().is_running() ? focus().view() : View(surroundings_);
}

void Debugger::set_fork_mode(target::ForkPolicy::Mode mode) {
  fork_mode_ = mode;
  if (!run_) return;
  process().host().set_fork_policy(
      {mode, [this](const std::string& path) { return has_gpu_code(program_, path); }, true});
}

void Debugger::set_precise_memory(bool is_wanted) {
  wants_precise_memory_ = is_wanted;
  if (run_ && !process().gpu().set_precise_memory(is_wanted) && is_wanted) {
    observer_.warning("AMDGPU precise memory access reporting could not be enabled.");
  }
}

void Debugger::set_uses_call_history(bool is_used) {
  uses_call_history_ = is_used;
  if (run_) process().set_uses_call_history(is_used);
}

void Debugger::start() {
  if (program_.path().empty()) {
    fail("No executable file specified.\nUse the \"file\" command.");
  }
  if (is_running()) kill();
  const std::string path = find_executable(launch_path());
  program_.open(is_script() ? program_.path() : path, backends_.choose_architecture(path));

  std::unique_ptr<target::Gpu> gpu = backends_.make_gpu(program_.gpu_architecture());
  if (wants_checks(control_settings_)) require_checks(*gpu);
  std::string script = strfmt("exec {} {}", shell_quote(path), launch_settings_.arguments);
  if (!launch_settings_.directory.empty()) {
    script = strfmt("cd {} && {}", shell_quote(launch_settings_.directory), script);
  }
  if (const std::string& terminal = launch_settings_.terminal; !terminal.empty()) {
    if (access(terminal.c_str(), R_OK | W_OK) != 0) fail_with_errno(terminal);
    script = strfmt("exec <>{} >&0 2>&0 && {}", shell_quote(terminal), script);
  }
  ChildOptions options{.path = "/bin/sh",
                       .arguments = {"sh", "-c", script},
                       .environment = launch_settings_.environment,
                       .own_process_group = true,
                       .fixed_addresses = launch_settings_.disable_randomization};
  gpu->prepare_environment(options.environment);
  std::unique_ptr<target::Host> host = backends_.launch(std::move(options), 2);
  begin_run(std::move(host), std::move(gpu));
}

void Debugger::attach(pid_t id) {
  if (is_running()) kill();
  std::unique_ptr<target::Host> host = backends_.attach(id);
  open(host->executable());
  std::unique_ptr<target::Gpu> gpu;
  std::string obstacle;
  try {
    gpu = backends_.attach_gpu(id);
  } catch (const Error& error) {
    obstacle = error.what();
    gpu = backends_.make_gpu(program_.gpu_architecture());
  }
  begin_run(std::move(host), std::move(gpu));
  is_attached_ = surroundings_.may_miss_gpu_code = true;
  if (wants_checks(control_settings_)) {
    observer_.warning("Checks are on, but they cover only a process that \"run\" has started.");
  }
  const auto is_hip = [](const ImagePtr& image) { return is_hip_library(*image); };
  if (!obstacle.empty() && std::ranges::any_of(program_.images(), is_hip)) {
    observer_.warning("Only the host threads of this process can be debugged. " + obstacle);
  }
}

void Debugger::begin_run(std::unique_ptr<target::Host> host, std::unique_ptr<target::Gpu> gpu) {
  run_ = std::make_unique<Run>(*this, std::move(host), std::move(gpu));
  Process& process = run_->process;
  surroundings_.process = &process;
  surroundings_.calls = &run_->control;
  surroundings_.may_miss_gpu_code = !is_live();
  breakpoints_.process_started(run_->sites, run_->watch_sites);
  run_->focus.emplace(surroundings_, run_->control, Thread::of_host(process.host().pid()));
  try {
    set_fork_mode(fork_mode_);
    set_uses_call_history(uses_call_history_);
    if (is_live()) {
      set_precise_memory(wants_precise_memory_);
      run_->loaders.image_started();
    }
    process.refresh_threads();
  } catch (const Error&) {
    end_run();
    throw;
  }
}

void Debugger::detach() {
  control().prepare_to_detach();
  process().gpu().detach();  // The driver serves only the process's tracer.
  process().host().detach();
  detached_.push_back(end_run());
}

bool Debugger::serves_detached_processes() {
  std::erase_if(detached_, [](const auto& run) { return run->process.host().has_ended(false); });
  return !detached_.empty();
}

void Debugger::wait_for_detached_processes() {
  constexpr int kPatienceMs = 10;
  eventfd_t stale = 0;
  eventfd_read(interrupts_.get(), &stale);
  for (pollfd interrupt{interrupts_.get(), POLLIN};
       serves_detached_processes() && ::poll(&interrupt, 1, kPatienceMs) == 0;) {
  }
}

void Debugger::kill() {
  if (is_attached()) process().host().kill();
  run();
  end_run();
}

void Debugger::forget_ended_process() {
  if (run_ && run_->control.has_ended() && !run_->control.is_anything_running()) end_run();
}

std::unique_ptr<Debugger::Run> Debugger::end_run() {
  is_attached_ = false;
  core_paths_.clear();
  surroundings_.process = nullptr;
  surroundings_.calls = nullptr;
  breakpoints_.process_ended();
  program_.reset();
  breakpoints_.code_changed();
  return std::move(run_);
}

void Debugger::resume(std::unique_ptr<Controller> controller) {
  require_live_process();
  std::optional<Plan> plan;
  if (controller) plan.emplace(focus().thread(), std::move(controller));
  if (store_.variables().contains("_hiperr")) {
    store_.set_variable("_hiperr", values::Value(), View(surroundings_).context());
  }
  control().resume(focus().thread(), std::move(plan));
}

std::optional<Stop> Debugger::poll() { return is_live() ? follow(control().poll()) : std::nullopt; }

std::optional<Stop> Debugger::wait() { return follow(control().wait(focus().thread())); }

std::optional<Stop> Debugger::follow(std::optional<Stop> stop) {
  if (!stop) return stop;
  if (stop->ends_process()) {
    const bool has_exited = stop->reason == Stop::Reason::Exited;
    store_.set_variable(has_exited ? "_exitcode" : "_exitsignal", stop->code);
    end_run();
    return stop;
  }
  // In non-stop mode the focus stays, unless its whole process has gone.
  const bool is_lost = !focus().thread().is_wave() && !focus().is_alive();
  focus().follow(*stop, !control_settings_.is_non_stop || is_lost);
  if (stop->reason == Stop::Reason::ThreadExited) return stop;

  for (const BreakpointHit& hit : stop->hits) {
    if (hit.failure) set_hiperr(*hit.failure, view().context());
  }
  if (!has_mentioned_optimization_) {
    mention_optimization(View(surroundings_, process().known(stop->thread)).frame());
  }
  return stop;
}

// It surprises people: hipcc optimises unless told not to, even with -g.
void Debugger::mention_optimization(const Frame& frame) {
  if (frame.function == nullptr || !frame.function->is_optimized) return;
  const Image& image = *frame.image();
  if (!image.is_gpu() && image.module->embedded_code_objects().empty()) return;
  has_mentioned_optimization_ = true;
  observer_.notice(
      "Note: this code is optimized, so some values are missing and lines may run out of order; "
      "build with -g -O0 to see them all.");
}

void Debugger::interrupt() { eventfd_write(interrupts_.get(), 1); }

}  // namespace wavestep::engine
