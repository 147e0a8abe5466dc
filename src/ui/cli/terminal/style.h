#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Colour. It is used only for what a person reads on a terminal, and never under NO_COLOR.

namespace wavestep::cli {

enum class Style {
  Address,
  Comment,
  Error,
  File,
  Function,
  Keyword,
  Literal,
  Preprocessor,
  Type,
  Variable,
};

struct Colour {
  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;
};

/// `set style enabled`.
bool& wants_colour();
bool uses_colour();

/// The text as it is, unless `uses_colour`.
std::string styled(Style style, std::string_view text);
/// One character cell, with a colour in each half.
std::string split_cell(Colour top, Colour bottom);
/// The same with only the top half.
std::string half_cell(Colour top);
std::string without_styles(std::string_view text);

}  // namespace wavestep::cli
