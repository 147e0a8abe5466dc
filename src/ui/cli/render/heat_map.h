#pragma once

#include <cstdint>
#include <string>

#include "engine/inspect/buffer.h"

// A buffer as a picture, `width` numbers to a row. Where several numbers share a cell, it shows
// their mean, or else that one of them is not finite: a single NaN is never lost.

namespace wavestep::cli {

/// In colour if the terminal has it, and otherwise in letters. A legend follows.
void draw_heat_map(const engine::Buffer& buffer, uint64_t width);

void save_heat_map(const engine::Buffer& buffer, uint64_t width, const std::string& png_path);

}  // namespace wavestep::cli
