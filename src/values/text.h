#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "values/print.h"
#include "values/program.h"

// Strings: reading them from the program, and quoting them.

namespace wavestep::values {

/// Code units from the program.
struct Text {
  std::u32string units;
  bool goes_on = false;          ///< There is more than was read.
  std::optional<Address> fault;  ///< Reading stopped here.
};

/// At most `limit` units of `width` bytes: `length` of them, or else up to the first zero.
Text read_units(Context& context, Address start, uint64_t width, uint64_t limit,
                std::optional<uint64_t> length = {});
std::u32string units_of(ByteView bytes, uint64_t width);

/// All the narrow characters of an array, pointer or library string, as they are.
std::string read_text(Program& program, const Value& value);

/// `"ab", 'c' <repeats 30 times>...`, and the fault if there was one. `character` decides the
/// prefix and the encoding.
std::string quote_string(const Text& text, const Type* character, const PrintOptions& options);
/// `'\n'`
std::string quote_character(char32_t unit, const Type* character);

/// Escapes what a terminal would act on, except for the characters in `kept`.
std::string escape_controls(std::string_view text, std::string_view kept = {});

/// "<error: Cannot access memory at address 0x8>"
std::string describe_fault(Address address);

}  // namespace wavestep::values
