#pragma once

#include <sys/types.h>
#include <termios.h>

#include <optional>

namespace wavestep::cli {

/// Lends the terminal to the program while it runs, so that it can read from it and gets Ctrl-C.
/// Each side keeps its own terminal modes.
class Foreground {
 public:
  void lend_to(pid_t program);
  void take_back();

 private:
  struct Borrower {
    pid_t id = 0;
    termios modes{};
  };

  std::optional<termios> own_modes_;  ///< Set while the terminal is lent.
  Borrower borrower_;
};

}  // namespace wavestep::cli
