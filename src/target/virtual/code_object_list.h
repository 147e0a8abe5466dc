#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/bytes.h"
#include "target/gpu_objects.h"

namespace wavestep::target {

/// Gives the number of bytes read from the host process.
using HostReader = std::function<size_t(uint64_t address, ByteSpan out)>;

/// The code objects that the runtime lists in its r_debug. Nothing while it is changing the list.
std::optional<std::vector<CodeObject>> read_code_objects(const HostReader& read, uint64_t r_debug);

}  // namespace wavestep::target
