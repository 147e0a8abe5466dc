#include "engine/debugger.h"

#include <sys/eventfd.h>

#include <filesystem>

#include "engine/program/flaws.h"
#include "support/error.h"
#include "support/text.h"

namespace wavestep::engine {

/// All that ends with the process.
struct Debugger::Run {
  Run(Debugger& debugger, std::unique_ptr<target::Host> host, std::unique_ptr<target::Gpu> gpu)
      : process(debugger.program_, std::move(host), std::move(gpu)),
        sites(process),
        loaders(process, sites, debugger.observer_,
                [&debugger] { debugger.breakpoints_.code_changed(); }),
        control({process, sites, loaders, debugger.breakpoints_, debugger.signals_,
                 debugger.observer_, debugger.interrupts_.get()}) {}

  Process process;
  Sites sites;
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
  const std::string found = access(name.c_str(), F_OK) == 0 ? name : find_executable(name);
  const std::string path = std::filesystem::absolute(found).lexically_normal();
  std::string architecture = backends_.choose_architecture(path);
  if (is_running()) kill();
  program_.open(path, std::move(architecture));
  breakpoints_.code_changed();
  if (const std::optional<std::string> flaw = worst_flaw(program_)) observer_.warning(*flaw);
}

Debugger::Run& Debugger::run() {
  if (!run_) fail("The program is not being run.");
  return *run_;
}

Process& Debugger::process() { return run().process; }

Focus& Debugger::focus() { return *run().focus; }

View Debugger::view() { return run_ && focus().is_alive() ? focus().view() : View(surroundings_); }

void Debugger::start() {
  if (program_.executable() == nullptr) {
    fail("No executable file specified.\nUse the \"file\" command.");
  }
  if (is_running()) kill();
  const std::string path = find_executable(program_.path());
  program_.open(path, backends_.choose_architecture(path));

  std::unique_ptr<target::Gpu> gpu = backends_.make_gpu(program_.gpu_architecture());
  std::string script = strfmt("exec {} {}", shell_quote(path), launch_settings_.arguments);
  if (!launch_settings_.directory.empty()) {
    script = strfmt("cd {} && {}", shell_quote(launch_settings_.directory), script);
  }
  ChildOptions options{.path = "/bin/sh",
                       .arguments = {"sh", "-c", script},
                       .environment = launch_settings_.environment,
                       .own_process_group = true,
                       .fixed_addresses = launch_settings_.disable_randomization};
  gpu->prepare_environment(options.environment);
  std::unique_ptr<target::Host> host = backends_.launch(std::move(options), 2);

  run_ = std::make_unique<Run>(*this, std::move(host), std::move(gpu));
  Process& process = run_->process;
  surroundings_.process = &process;
  surroundings_.calls = &run_->control;
  breakpoints_.use_sites(&run_->sites);
  run_->focus.emplace(surroundings_, Thread::of_host(process.host().pid()));
  try {
    process.gpu().attach(process.host().pid(), run_->loaders);
    run_->loaders.image_started();
  } catch (const Error&) {
    end_run();
    throw;
  }
}

void Debugger::kill() {
  run();
  end_run();
}

void Debugger::forget_ended_process() {
  if (run_ && run_->control.has_ended()) end_run();
}

void Debugger::end_run() {
  breakpoints_.use_sites(nullptr);
  surroundings_.process = nullptr;
  surroundings_.calls = nullptr;
  run_.reset();
  program_.reset();
  breakpoints_.code_changed();
}

void Debugger::resume(std::unique_ptr<Controller> controller) {
  std::optional<Plan> plan;
  if (controller) plan.emplace(focus().thread(), std::move(controller));
  run().control.resume(std::move(plan));
}

void Debugger::set_signal(int signal) { run().control.set_signal(focus().thread(), signal); }

Stop Debugger::wait() {
  Stop stop = run().control.wait();
  if (stop.ends_process()) {
    const bool has_exited = stop.reason == Stop::Reason::Exited;
    store_.set_variable(has_exited ? "_exitcode" : "_exitsignal", stop.code);
    end_run();
    return stop;
  }
  focus().follow(stop);
  if (!has_mentioned_optimization_ && focus().is_alive())
    mention_optimization(focus().view().frame());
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
