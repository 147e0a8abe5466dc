#pragma once

#include <string>
#include <string_view>

#include "values/type_factory.h"
#include "values/value.h"

namespace wavestep::values {

/// Gives an integer the first type that holds it, as C++ does.
Value number_literal(std::string_view text);
/// `prefix` and `units` are a token's.
Value character_literal(char prefix, char32_t unit);
Value string_literal(char prefix, const std::u32string& units, TypeFactory& types);

}  // namespace wavestep::values
