#include "ui/dap/memory_reference.h"

#include <charconv>

#include "support/error.h"
#include "support/text.h"

namespace wavestep::dap {
namespace {

std::optional<uint64_t> parse_number(std::string_view text) {
  if (!text.starts_with("0x")) return parse_decimal<uint64_t>(text);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), number, 16);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

MemoryReference MemoryReference::parse(std::string_view text) {
  if (const std::optional<uint64_t> global = parse_number(text)) return {{*global}};

  std::string_view rest = text;
  const auto take_until = [&rest](char mark) {
    const std::string_view part = rest.substr(0, rest.find(mark));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    return part;
  };
  const std::optional<AddressSpace> space = address_space_named(take_until('#'));
  const std::optional<uint64_t> offset = parse_number(take_until('@'));
  const std::optional<int> thread = parse_decimal<int>(take_until('.'));
  const std::optional<unsigned> lane = parse_decimal<unsigned>(rest);
  if (!space || !offset || !thread || !lane) fail("\"{}\" is not a memory reference.", text);
  return {{*offset, *space}, *thread, *lane};
}

std::string MemoryReference::text() const {
  if (address.space == AddressSpace::Global) return to_string(address);
  return strfmt("{}@{}.{}", to_string(address), thread, lane);
}

}  // namespace wavestep::dap
