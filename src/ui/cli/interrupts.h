#pragma once

namespace wavestep::cli {

class Shell;

/// While this lives, SIGINT interrupts the shell and its program. SIGTERM and SIGHUP end Wavestep,
/// but first let it detach from a process that it has attached to.
class [[nodiscard]] InterruptHandlers {
 public:
  explicit InterruptHandlers(Shell& shell);
  InterruptHandlers(const InterruptHandlers&) = delete;
  InterruptHandlers& operator=(const InterruptHandlers&) = delete;
  ~InterruptHandlers();
};

}  // namespace wavestep::cli
