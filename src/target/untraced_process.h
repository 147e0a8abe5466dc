#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "support/bytes.h"
#include "target/gpu_objects.h"

namespace wavestep::target {

/// Gives the number of bytes read from the host process.
using HostReader = std::function<size_t(uint64_t address, ByteSpan out)>;

/// A running process as its GPU sees it. Any thread may use this, and none has to trace it.
struct UntracedProcess {
  pid_t pid = 0;
  HostReader read;
  /// Nothing while the runtime is changing its list.
  std::function<std::optional<std::vector<CodeObject>>()> code_objects;
};

}  // namespace wavestep::target
