#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavestep {

/// The ROCm libraries that a program would load.
struct InstalledRuntime {
  // Paths without links, so with whole version numbers. Empty for a library that is not found.
  std::string hip;
  std::string rocr;
  std::vector<std::string> missing;  ///< The program's libraries that are not found.
};

/// Asks the dynamic linker, which runs none of the program. Where that names no runtime, or without
/// a program, it looks where ROCm is usually installed.
InstalledRuntime find_runtime(const std::optional<std::string>& program);

}  // namespace wavestep
