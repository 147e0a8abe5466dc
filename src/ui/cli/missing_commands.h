#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavestep::cli {

/// A message, if `name` is a command of GDB or ROCgdb that Wavestep lacks. Unless `exactly`, it may
/// be cut short.
std::optional<std::string> missing_command(std::string_view name, bool exactly);

}  // namespace wavestep::cli
