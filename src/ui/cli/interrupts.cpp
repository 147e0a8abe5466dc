#include "ui/cli/interrupts.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "ui/cli/shell.h"

namespace wavestep::cli {
namespace {

std::atomic<Shell*> interruptible = nullptr;

/// A signal ends a read that has begun. This also ends one that the prompt is about to begin.
void end_input() { dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO); }

}  // namespace

InterruptHandlers::InterruptHandlers(Shell& shell) {
  interruptible = &shell;
  struct sigaction action{};
  // Not restarted, so that it also ends a read at the prompt.
  action.sa_handler = [](int) {
    if (Shell* target = interruptible) target->interrupt();
  };
  sigaction(SIGINT, &action, nullptr);

  // A process that was attached to would die of the breakpoints that were left in it.
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  action.sa_handler = [](int signal) {
    Shell* const target = interruptible;
    if (target == nullptr || !target->debugger().is_attached()) return void(std::raise(signal));
    target->terminate(signal);
    end_input();
  };
  for (const int signal : {SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
}

InterruptHandlers::~InterruptHandlers() { interruptible = nullptr; }

}  // namespace wavestep::cli
