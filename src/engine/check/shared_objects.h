#pragma once

#include <cstdint>
#include <vector>

#include "engine/program/program.h"
#include "findings/memory_facts.h"

// Where the variables of GPU code are, without a stopped wave to ask.

namespace wavestep::engine {

/// A kernel's `__shared__` variables of fixed size whose place is known.
std::vector<findings::Object> shared_objects(const Program& program, uint64_t kernel_entry);

findings::VariableLayout shared_layout(const Image& image, uint64_t kernel_entry);
findings::VariableLayout device_layout(const Image& image);

/// Among the variables of the frame at `pc`, the one at an offset in private memory.
std::optional<findings::Object> private_object(const Image& image, uint64_t pc,
                                               uint32_t stack_pointer, uint32_t frame_pointer,
                                               uint64_t offset);

}  // namespace wavestep::engine
