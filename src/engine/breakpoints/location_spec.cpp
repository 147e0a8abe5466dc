#include "engine/breakpoints/location_spec.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "support/error.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

/// The last colon that is not half of a `::`, nor inside an ABI tag's brackets.
size_t find_separator(std::string_view text) {
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] != ':') continue;
    if (at > 0 && text[at - 1] == ':') {
      --at;
    } else if (!text.substr(0, at).ends_with("[abi")) {
      return at;
    }
  }
  return std::string_view::npos;
}

std::optional<unsigned> line_number(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::optional<int> number = parse_decimal<int>(text);
  if (!number) fail("Line number {} is out of range.", text);
  return *number;
}

/// "-source FILE -line N" and its kin, as the linespec that says the same. Front ends leave a file
/// name with blanks unquoted, so a value runs to the next option.
std::string explicit_as_linespec(std::string_view text) {
  std::map<std::string_view, std::string_view> values;
  while (!text.empty()) {
    const std::string_view option = take_word(text);
    if (option != "-source" && option != "-line" && option != "-function" &&
        option != "-qualified") {
      fail("Wavestep has no explicit location \"{}\". Use -source, -line or -function.", option);
    }
    const size_t end = option == "-qualified"
                           ? 0
                           : std::min({text.find(" -source "), text.find(" -line "),
                                       text.find(" -function "), text.size()});
    values[option] = unquote(trim(text.substr(0, end)));
    text = trim(text.substr(end));
  }
  const std::string_view line = values["-line"];
  const std::string_view function = values["-function"];
  if (line.empty() == function.empty())
    fail("An explicit location needs either -line or -function.");
  const std::string place =
      strfmt("{}{}{}", values.contains("-qualified") && line.empty() ? "::" : "", function, line);
  return values.contains("-source") ? strfmt("'{}':{}", values["-source"], place) : place;
}

}  // namespace

AddressSpec address_spec(const Program& program, uint64_t address) {
  const Image* image = program.image_at(address);
  if (image == nullptr) return {nullptr, address};
  return {image->module, address - image->bias};
}

LocationSpec parse_location(std::string_view text, const Program& program,
                            const std::function<symbols::SourceLine()>& current,
                            const std::function<uint64_t(std::string_view)>& evaluate_address) {
  text = trim(text);
  if (text.size() > 1 && text[0] == '-' && std::isalpha(static_cast<unsigned char>(text[1])) != 0) {
    const std::string linespec = explicit_as_linespec(text);
    if (linespec.starts_with('-'))
      fail("malformed linespec error: unexpected string, \"{}\"", linespec);
    return parse_location(linespec, program, current, evaluate_address);
  }
  if (text.starts_with('*')) return address_spec(program, evaluate_address(text.substr(1)));

  if (const std::optional<unsigned> line = line_number(text)) {
    return LineSpec{current().file->path, *line};
  }
  if (text.starts_with('+') || text.starts_with('-')) {
    const std::optional<unsigned> distance = line_number(trim(text.substr(1)));
    if (!distance) fail("malformed linespec error: unexpected string, \"{}\"", text);
    const symbols::SourceLine from = current();
    return LineSpec{from.file->path, text[0] == '+'
                                         ? from.line + *distance
                                         : from.line - std::min(*distance, from.line - 1)};
  }

  if (unquote(text).find_first_of("'\"") == std::string_view::npos) text = unquote(text);
  const size_t separator = find_separator(text);
  if (separator == std::string_view::npos) return FunctionSpec{.name = std::string(text)};
  const std::string file(unquote(trim(text.substr(0, separator))));
  const std::string_view rest = unquote(trim(text.substr(separator + 1)));
  if (rest.empty()) fail("malformed linespec error: unexpected end of input");
  if (const std::optional<unsigned> line = line_number(rest)) return LineSpec{file, *line};
  return FunctionSpec{file, std::string(rest)};
}

}  // namespace wavestep::engine
