#pragma once

#include <string_view>

namespace wavestep::mi {

/// What differs between the versions of the protocol. A front end may also ask for each by itself.
struct Dialect {
  bool lists_locations = true;  ///< Before version 3 they follow their breakpoint, without a name.
  bool lists_scripts = true;    ///< Before version 4 a breakpoint's commands are in braces.

  /// "mi", "mi2", "mi3" or "mi4". Throws for any other.
  static Dialect named(std::string_view interpreter);
};

}  // namespace wavestep::mi
