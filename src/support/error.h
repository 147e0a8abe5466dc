#pragma once

#include <source_location>
#include <stdexcept>
#include <string_view>

#include "support/format.h"

namespace wavestep {

/// Something that the user can cause: bad input, unreadable memory, a missing file. The message
/// is a whole sentence, fit to be shown as it is. It ends the command, never the debugger.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> pattern, Args&&... arguments) {
  throw Error(format_packed(pattern, fmt::make_format_args(arguments...)));
}

/// Throws "SUBJECT: <text of errno>."
[[noreturn]] void fail_with_errno(std::string_view subject);

[[noreturn]] void broken_invariant(const char* claim, const std::source_location& where);

/// States something that only a bug in Wavestep can make false. On in every build.
inline void invariant(bool holds, const char* claim,
                      const std::source_location& where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(claim, where);
  }
}

}  // namespace wavestep
