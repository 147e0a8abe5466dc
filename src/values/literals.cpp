#include "values/literals.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "support/error.h"
#include "values/number.h"

namespace wavestep::values {
namespace {

const Type* character_type(char prefix) {
  switch (prefix) {
    case 'L': return builtin_type(Builtin::WideChar);
    case 'u': return builtin_type(Builtin::Char16);
    case 'U': return builtin_type(Builtin::Char32);
    default: return builtin_type(Builtin::Char);
  }
}

std::optional<Value> real_literal(const std::string& text) {
  char* end = nullptr;
  const long double wide = std::strtold(text.c_str(), &end);
  const std::string_view suffix = end;
  const auto make = [](long double real, Builtin type) {
    return Number::from_real(real).to_value(builtin_type(type));
  };
  // Each format is read from the text, since narrowing a wider one would round twice.
  if (suffix.empty()) return make(std::strtod(text.c_str(), nullptr), Builtin::Double);
  if (suffix == "f") return make(std::strtof(text.c_str(), nullptr), Builtin::Float);
  if (suffix == "l") return make(wide, Builtin::LongDouble);
  if (suffix == "f16") return make(wide, Builtin::Half);
  if (suffix == "bf16") return make(wide, Builtin::BFloat16);
  return std::nullopt;
}

std::optional<Value> integer_literal(std::string_view text) {
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0b")) {
    base = text[1] == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error == std::errc::result_out_of_range) fail("Numeric constant too large.");
  const std::string_view suffix(end, text.end());
  const size_t longs = std::ranges::count(suffix, 'l'), unsigneds = std::ranges::count(suffix, 'u');
  if (error != std::errc() || longs > 2 || unsigneds > 1 || longs + unsigneds != suffix.size()) {
    return std::nullopt;
  }

  constexpr Builtin kTypes[] = {Builtin::Int,      Builtin::UnsignedInt,
                                Builtin::Long,     Builtin::UnsignedLong,
                                Builtin::LongLong, Builtin::UnsignedLongLong};
  const Type* type = builtin_type(Builtin::UnsignedLong);
  for (const Builtin which : std::span(kTypes).subspan(2 * longs)) {
    const Type* candidate = builtin_type(which);
    const bool allowed = candidate->is_signed ? unsigneds == 0 : unsigneds == 1 || base != 10;
    if (allowed && UInt128{number} >> (candidate->size() * 8 - candidate->is_signed) == 0) {
      type = candidate;
      break;
    }
  }
  return Number::from_unsigned(number).to_value(type);
}

}  // namespace

Value number_literal(std::string_view text) {
  std::string plain;
  for (const unsigned char c : text) {
    if (c != '\'') plain += static_cast<char>(std::tolower(c));
  }
  const bool is_real = plain.find_first_of(plain.starts_with("0x") ? ".p" : ".e") != plain.npos;
  const std::optional<Value> value = is_real ? real_literal(plain) : integer_literal(plain);
  if (!value) fail("Invalid number \"{}\".", text);
  return *value;
}

Value character_literal(char prefix, char32_t unit) {
  return Value::integer(character_type(prefix), unit);
}

Value string_literal(char prefix, const std::u32string& units, TypeFactory& types) {
  const Type* character = character_type(prefix);
  Bytes bytes;
  for (const char32_t& unit : units) {
    const ByteView low = bytes_of(unit).first(character->size());
    bytes.insert(bytes.end(), low.begin(), low.end());
  }
  return Value::of(types.array_of(character, units.size() + 1), std::move(bytes));
}

}  // namespace wavestep::values
