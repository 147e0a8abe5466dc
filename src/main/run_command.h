#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavestep {

struct RunOptions {
  std::vector<std::string> command;         ///< The program, then its arguments.
  std::optional<std::string> architecture;  ///< Chosen to suit the program if left out.
  bool small_bar = false;
  unsigned gpu_threads = 0;  ///< Zero means one for each core.
};

/// `wavestep run`: runs a program on the virtual GPU, untraced, and gives its exit status. If a
/// signal ends the program, it ends this process too. Throws if the program cannot be started.
int run_command(const RunOptions& options);

}  // namespace wavestep
