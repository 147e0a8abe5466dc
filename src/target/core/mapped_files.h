#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "target/core/core_memory.h"
#include "target/core/host_notes.h"
#include "target/core_contents.h"

namespace wavestep::target::core {

/// Finds on this machine the files that a process had mapped. A file of another build is never
/// used, since its code and its debug information would describe some other program.
class MappedFiles {
 public:
  /// `program` is the user's choice, and may be empty. Adds the files that it finds to `memory`.
  MappedFiles(const HostNotes& host, const std::string& program, CoreMemory& memory);

  /// The program is first. Throws if the core does not tell which that is.
  std::vector<CoreImage> images(const CoreFile& core, const CoreMemory& memory,
                                std::vector<std::string>& warnings) const;
  /// See `Core::find_file`.
  CoreSource find(const std::string& path) const;
  /// The program's path here if it was found, and otherwise the one that it had.
  const std::string& program() const;

 private:
  struct File {
    Bytes first_page;  ///< If the core has it, and it is that of an ELF file.
    std::optional<std::string> path;
    std::string problem;  ///< Why there is no path.
  };

  std::vector<std::string> candidates_for(const std::string& name) const;
  void search(const std::string& name, File& file) const;

  std::vector<HostMapping> mappings_;
  uint64_t system_page_ = 0;
  std::string chosen_program_;
  std::string program_name_;  ///< As the process had it.
  std::map<std::string, File> files_;
};

}  // namespace wavestep::target::core
