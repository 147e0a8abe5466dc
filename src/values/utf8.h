#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavestep::values {

/// Takes one character from the front of `text`. Takes nothing if that is not well-formed UTF-8.
std::optional<char32_t> take_utf8(std::string_view& text);

void append_utf8(std::string& text, char32_t character);

/// False for what a terminal would act on or hide: controls, and marks that reorder text.
bool is_printable(char32_t character);

}  // namespace wavestep::values
