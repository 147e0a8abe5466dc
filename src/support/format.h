#pragma once

#include <fmt/core.h>

#include <string>

namespace wavestep {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with fmt's heavy half compiled once and linked statically: its soname differs
/// between distributions. Include this header and none of fmt's.
template <class... Args>
[[nodiscard]] std::string strfmt(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

}  // namespace wavestep
