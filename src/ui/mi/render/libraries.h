#pragma once

#include "engine/program/image.h"
#include "ui/mi/record.h"

namespace wavestep::mi {

/// A code object that is loaded counts as one.
bool is_library(const engine::Image& image);

/// `id`, `target-name` and `host-name`.
Tuple library_names(const std::string& name);
Tuple describe_library(const engine::Image& image);

}  // namespace wavestep::mi
