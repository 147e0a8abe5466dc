#pragma once

#include <vector>

#include "vgpu/isa/translator.h"

namespace wavestep::vgpu {

/// Joins steps that are quicker together, and drops those whose results nobody can see.
void fuse(std::vector<Draft>& drafts);

}  // namespace wavestep::vgpu
