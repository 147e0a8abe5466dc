#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "symbols/module.h"

namespace wavestep::engine {

/// Where a code object's ELF image is, in the syntax of LLVM's AMDGPU usage guide.
struct CodeObjectUri {
  std::optional<std::string> path;  ///< Nothing if `offset` is an address in the process.
  uint64_t offset = 0;
  std::optional<uint64_t> size;  ///< Nothing for a whole file.

  /// Throws `Error`.
  static CodeObjectUri parse(std::string_view uri);
  /// Only with a `path`.
  std::shared_ptr<symbols::Module> open_file() const;
};

}  // namespace wavestep::engine
