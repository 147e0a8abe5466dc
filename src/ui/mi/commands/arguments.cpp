#include "ui/mi/commands/arguments.h"

#include <array>

#include "support/format.h"
#include "support/text.h"
#include "values/type_traits.h"

namespace wavestep::mi {

std::optional<Values> take_values(Request& request) {
  constexpr std::array kFlags = {"--no-values", "--all-values", "--simple-values"};
  for (size_t index = 0; index < kFlags.size(); ++index) {
    if (request.take_flag(kFlags.at(index)) || request.take_if(std::to_string(index))) {
      return static_cast<Values>(index);
    }
  }
  return std::nullopt;
}

Values require_values(Request& request) {
  const std::optional<Values> values = take_values(request);
  if (!values)
    request.reject("Expected --no-values, --all-values or --simple-values, or 0, 1 or 2.");
  return *values;
}

bool includes(Values values, const symbols::Type* type) {
  if (values != Values::Simple) return values == Values::All;
  if (type->stripped()->is_reference()) type = type->stripped()->target;
  return !values::is_record(type) && values::kind_of(type) != symbols::TypeKind::Array;
}

// Front ends find their breakpoints again by this text, so it is spelled as GDB spells it.
std::string take_explicit_location(Request& request) {
  std::vector<std::string> parts;
  for (const std::string_view part : {"source", "function", "label", "line"}) {
    if (const std::optional<std::string> value = request.take_option(strfmt("--{}", part))) {
      parts.push_back(strfmt("-{} {}", part, *value));
    }
  }
  return join(parts, " ");
}

std::string take_location(Request& request) {
  const bool is_qualified = request.take_flag("--qualified");
  if (const std::string place = take_explicit_location(request); !place.empty()) {
    request.finish();
    return is_qualified ? "-qualified " + place : place;
  }
  const std::string linespec = request.take_rest();
  const bool is_name =
      linespec.find_first_of(":*") == std::string::npos && !parse_decimal<int>(linespec);
  return is_qualified && is_name ? "::" + linespec : linespec;
}

}  // namespace wavestep::mi
