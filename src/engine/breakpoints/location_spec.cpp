#include "engine/breakpoints/location_spec.h"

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
