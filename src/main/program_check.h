#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace wavestep {

struct CheckedProgram {
  std::string path;
  std::string architecture;  ///< What the virtual GPU is to be, as a target id.
};

/// Finds the program as a shell would, and picks a GPU for it: `architecture` if the user named
/// one, or else a supported one that the program was built for. A script, or a program whose GPU
/// code is all in libraries, gets the default until `check_process` knows better.
///
/// Throws if the file is missing, is no executable, or has GPU code but none for that GPU.
CheckedProgram check_program(const std::string& name,
                             const std::optional<std::string>& architecture = {});

/// The target id of the program's code for one of these real GPUs, or the first GPU's if it has no
/// GPU code. Throws as `check_program` does.
std::string check_program_on(const std::string& name, const std::vector<std::string>& processors);

/// Picks a GPU likewise for a process that has loaded its libraries. Also throws if its ROCm
/// runtime is too old for that GPU or for the code, of which the runtime itself would say nothing
/// useful.
std::string check_process(pid_t process, const std::optional<std::string>& architecture);

}  // namespace wavestep
