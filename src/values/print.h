#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "values/context.h"
#include "values/value.h"

// The text that GDB shows for values, types and memory. Control characters that come from the
// program are always escaped.

namespace wavestep::values {

inline constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

/// The `set print` settings, and the format of one command.
struct PrintOptions {
  char format = 0;   ///< One of x d u o t c a f s z, or none.
  bool raw = false;  ///< Shows the members of library types and not their contents.
  uint64_t elements = 200;
  uint64_t repeats = 10;
  uint64_t max_depth = 20;
  unsigned output_radix = 10;  ///< 8, 10 or 16.
  bool pretty = false;
  bool null_stop = false;
  bool address = true;
  bool symbol = true;
  bool array_indexes = false;
  bool object = false;
  bool static_members = true;
  bool unions = true;
};

enum class Style {
  /// `print`, `output`, `finish`: pointers and references come with their type, `(int *) 0x10`.
  /// Throws if the value's own memory cannot be read; the other styles show the error in place.
  Result,
  Listing,   ///< `info locals`, `display`: without that type.
  Argument,  ///< In a frame's line: also `...` for structs and arrays.
};

std::string format_value(const Value& value, Context& context, const PrintOptions& options = {},
                         Style style = Style::Result);

/// "0x1139 <main+4>"
std::string format_address(Address address, Context& context);

/// "const char *", or with a name "int (*name)(int)".
std::string type_name(const Type* type, std::string_view name = {});

/// What `whatis` shows after "type = ". `argument` is an expression or a type.
std::string whatis(std::string_view argument, Context& context, const PrintOptions& options = {});
/// All that `ptype` shows, without the last newline. `argument` may begin with flags, as in "/o".
std::string ptype(std::string_view argument, Context& context);

/// What `printf` shows. `arguments` is a quoted format and the expressions that follow it.
std::string format_printf(std::string_view arguments, Context& context);

/// What follows the slash in `print/x` or `x/4xw`.
struct FormatSpec {
  int64_t count = 1;  ///< Negative to go backwards.
  char letter = 0;
  char size = 0;  ///< One of b h w g, or none.
  bool raw = false;

  /// Takes "/FMT" and the blanks after it from the front of `arguments`, if it is there.
  static FormatSpec take(std::string_view& arguments);
  /// For `print`, which allows no count or size.
  PrintOptions applied_to(PrintOptions options) const;
  /// For `x`: fills in what was left out, given what the last `x` used.
  FormatSpec completed(const FormatSpec& previous) const;
};

/// Writes the rows of `x` for any letter but `i`, sets `$_` and `$__`, and gives the address at
/// which to go on. `spec` is completed. At a fault it writes the row so far and throws.
Address examine(Address start, const FormatSpec& spec, Context& context,
                const PrintOptions& options, const std::function<void(std::string_view)>& write);

}  // namespace wavestep::values
