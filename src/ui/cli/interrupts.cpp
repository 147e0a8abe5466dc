#include "ui/cli/interrupts.h"

#include <atomic>
#include <csignal>

#include "ui/cli/shell.h"

namespace wavestep::cli {
namespace {

std::atomic<Shell*> interruptible = nullptr;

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
    if (target != nullptr && target->debugger().is_attached()) return target->terminate(signal);
    std::raise(signal);
  };
  for (const int signal : {SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
}

InterruptHandlers::~InterruptHandlers() { interruptible = nullptr; }

}  // namespace wavestep::cli
