#pragma once

#include <string>
#include <string_view>

namespace wavestep {

/// For the path of a URI: slashes and unreserved characters stay as they are.
std::string percent_encode(std::string_view path);
std::string percent_decode(std::string_view text);

}  // namespace wavestep
