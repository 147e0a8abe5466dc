#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "symbols/module.h"

namespace wavestep {

constexpr std::string_view kHipLibrary = "libamdhip64.so", kRocrLibrary = "libhsa-runtime64.so";

/// The files that a process has mapped as code, its program first. Empty if it hides them.
std::vector<std::string> code_files_of(pid_t process);

/// Null if the file is gone or is no ELF image.
std::shared_ptr<symbols::Module> open_if_possible(const std::string& path);

/// The HIP and ROCr libraries among a process's files. What is unknown counts as new enough.
class LoadedRuntime {
 public:
  explicit LoadedRuntime(const std::vector<std::string>& files);

  /// A sentence that says why it cannot drive this GPU, or load this code (which may be null).
  std::optional<std::string> lack_for(const std::string& gpu,
                                      const symbols::EmbeddedCodeObject* code) const;

 private:
  using Version = std::pair<unsigned, unsigned>;

  bool knows(std::string_view processor) const;
  bool is_older_than(Version version) const { return version_ && *version_ < version; }

  std::vector<std::string> libraries_;
  std::optional<Version> version_;  ///< HIP's.
};

}  // namespace wavestep
