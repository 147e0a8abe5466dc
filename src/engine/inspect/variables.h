#pragma once

#include <vector>

#include "engine/stack/stack.h"
#include "values/value.h"

namespace wavestep::engine {

std::vector<const symbols::Variable*> parameters_of(const Frame& frame);
/// Innermost block first.
std::vector<const symbols::Variable*> locals_of(const Frame& frame);

/// A variable of the frame's function. Where its storage would hold garbage, it is unknown and
/// says why.
values::Value read_local(const symbols::Variable& variable, const Frame& frame);

// The rules of `read_local` that need no frame. `pc` is an address in the image's file.

bool is_undefined(const symbols::Location& location);
/// Unoptimised code gives each variable one place for the whole function, from before the frame
/// exists.
bool is_in_prologue(const Image& image, const symbols::Function& function, uint64_t pc);
/// Where the launch passed a parameter, which is right until the kernel has loaded it. From there
/// on it may have changed it, and the DWARF has the last word.
std::optional<uint64_t> kernel_argument_offset(const Image& image,
                                               const symbols::Variable& variable, uint64_t pc);

}  // namespace wavestep::engine
