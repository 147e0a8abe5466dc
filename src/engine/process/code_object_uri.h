#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "symbols/module.h"
#include "target/untraced_process.h"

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
  /// For one without a path. Throws unless all of it can be read.
  std::shared_ptr<symbols::Module> copy_from(const target::HostReader& read,
                                             std::string name) const;
};

}  // namespace wavestep::engine
