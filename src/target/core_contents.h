#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "target/gpu.h"
#include "target/host.h"

// What passes between the debugger and the back end for core files.

namespace wavestep::target {

/// What only the debugger knows: where the user was looking.
struct CoreRemarks {
  pid_t thread = 0;
  std::optional<WaveId> wave;
  unsigned lane = 0;
};

/// The program, a library or the vDSO, as the process had it mapped.
struct CoreImage {
  std::string name;   ///< Where the file is now, if it was found. Otherwise where it was.
  uint64_t base = 0;  ///< The address of its ELF header.
  /// Empty if the file was found. Otherwise an ELF image with as much of it as the core has.
  Bytes stand_in;
};

/// A file that the process used.
struct CoreSource {
  std::string path;
  bool is_verified = false;  ///< It is known to be the same build.
};

/// An open core file. The host and the GPU are halted for good, and refuse every change.
struct Core {
  std::unique_ptr<Host> host;
  std::unique_ptr<Gpu> gpu;
  std::string command_line;
  int signal = 0;  ///< Of the host thread in focus.
  CoreRemarks focus;
  std::vector<WaveStop> exceptions;
  std::vector<CoreImage> images;  ///< The program first.
  std::vector<CodeObject> code_objects;
  /// Given the path that the process had for a file. Throws if it is missing or of another build.
  std::function<CoreSource(const std::string& path)> find_file;
  std::vector<std::string> warnings;  ///< What is missing or damaged, and why.
};

}  // namespace wavestep::target
