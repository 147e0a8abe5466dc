#include "main/run_command.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "main/fault_core.h"
#include "main/program_check.h"
#include "main/untraced_fault.h"
#include "support/child_process.h"
#include "support/error.h"
#include "vgpu/driver/driver.h"

namespace wavestep {
namespace {

class Reporter final : public vgpu::DriverObserver {
 public:
  Reporter(const RunOptions& options, RunObserver* observer) : observer_(observer) {
    if (options.core) core_.emplace(*options.core);
  }

 private:
  vgpu::WaveListener listener_for(vgpu::Process& process) override {
    // The runtime ends the process at the first, so that one is the cause.
    const auto first = std::make_shared<std::once_flag>();
    return {.on_exception = [this, &process, first](const vgpu::WaveEvent& event,
                                                    vgpu::WaveHandle wave) {
      std::call_once(*first, [&] { report(process, event, wave); });
      if (core_) core_->begin(process, event, wave);
    }};
  }

  void report(vgpu::Process& process, const vgpu::WaveEvent& event, vgpu::WaveHandle wave) {
    if (observer_ == nullptr || !observer_->explains_fault_at(event.pc)) {
      std::fputs(report_untraced_fault(process, event, wave).c_str(), stderr);
    } else if (!core_) {
      kill(process.pid, SIGKILL);  // The runtime would abort it, after a page about the address.
    }
  }

  void process_connected(const std::shared_ptr<vgpu::Process>& process) override {
    if (observer_ != nullptr) observer_->connected(*process);
  }

  void process_gone(const std::shared_ptr<vgpu::Process>& process) override {
    if (core_) core_->finish(*process);
  }

  RunObserver* observer_;
  std::optional<FaultCore> core_;
};

/// The program, for as long as its id is its own.
std::atomic<pid_t> program = 0;

void forward(int signal, siginfo_t* origin, void*) {
  // What a terminal sends has reached the program too, which is in the same process group. A
  // hang-up is the exception: that goes to the session's leader alone.
  const bool has_it_too =
      origin->si_code == SI_KERNEL && (signal != SIGHUP || getsid(0) != getpid());
  const int interrupted_errno = errno;
  if (const pid_t pid = program; pid != 0 && !has_it_too) kill(pid, signal);
  errno = interrupted_errno;
}

void forward_signals_to(pid_t pid) {
  program = pid;
  struct sigaction action{};
  action.sa_sigaction = forward;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaction(signal, &action, nullptr);
  }
}

void die_by(int signal) {
  const rlimit no_core{};  // Ours would replace the program's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
}

}  // namespace

int run_to_end(const RunOptions& options, RunObserver* observer) {
  invariant(!options.command.empty(), "there is a program to run");
  const CheckedProgram checked = check_program(options.command.front(), options.gpu.architecture);
  Reporter reporter(options, observer);
  const vgpu::Driver driver(options.gpu.for_driver(checked.architecture), reporter);

  ChildOptions child_options{.path = checked.path,
                             .arguments = options.command,
                             .environment = current_environment(),
                             .before_start = [&](pid_t pid) {
                               forward_signals_to(pid);
                               if (observer != nullptr) observer->started(pid);
                             }};
  driver.prepare_environment(child_options.environment);
  ChildProcess child(child_options);
  const int status = child.wait();
  program = 0;
  return status;
}

int exit_as(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  die_by(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

int run_command(const RunOptions& options) { return exit_as(run_to_end(options)); }

}  // namespace wavestep
