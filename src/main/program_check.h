#pragma once

#include <optional>
#include <string>

namespace wavestep {

struct CheckedProgram {
  std::string path;
  std::string architecture;  ///< What the virtual GPU is to be.
};

/// Finds the program as a shell would, and picks a GPU for it: `architecture` if the user named
/// one, or else a supported one that the program was built for. A script, or a program whose GPU
/// code is all in libraries, gets the default.
///
/// Throws if the file is missing, is no executable, or has GPU code but none for that GPU.
CheckedProgram check_program(const std::string& name,
                             const std::optional<std::string>& architecture = {});

}  // namespace wavestep
