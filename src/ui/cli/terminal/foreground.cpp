#include "ui/cli/terminal/foreground.h"

#include <unistd.h>

#include <csignal>

namespace wavestep::cli {
namespace {

/// Out of the foreground, a process that touches the terminal is suspended unless it blocks this.
void set_quiet_in_background(bool is_quiet) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTTOU);
  pthread_sigmask(is_quiet ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace

void Foreground::lend_to(pid_t program) {
  if (tcgetpgrp(STDIN_FILENO) != getpgrp()) return;
  tcgetattr(STDIN_FILENO, &own_modes_.emplace());
  if (borrower_.id != program) borrower_ = {program, *own_modes_};
  set_quiet_in_background(true);
  tcsetattr(STDIN_FILENO, TCSANOW, &borrower_.modes);
  tcsetpgrp(STDIN_FILENO, getpgid(program));
}

void Foreground::take_back() {
  if (!own_modes_) return;
  tcgetattr(STDIN_FILENO, &borrower_.modes);
  tcsetpgrp(STDIN_FILENO, getpgrp());
  tcsetattr(STDIN_FILENO, TCSANOW, &*own_modes_);
  set_quiet_in_background(false);
  own_modes_.reset();
}

}  // namespace wavestep::cli
