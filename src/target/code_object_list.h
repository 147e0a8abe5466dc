#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "target/untraced_process.h"

namespace wavestep::target {

/// The code objects that the runtime lists in its r_debug. Nothing while it is changing the list.
std::optional<std::vector<CodeObject>> read_code_objects(const HostReader& read, uint64_t r_debug);

}  // namespace wavestep::target
