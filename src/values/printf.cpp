#include <algorithm>
#include <cstdio>

#include "support/error.h"
#include "values/conversions.h"
#include "values/expression.h"
#include "values/lexer.h"
#include "values/print.h"
#include "values/text.h"
#include "values/type_traits.h"
#include "values/utf8.h"

namespace wavestep::values {
namespace {

constexpr size_t kMaxWidthDigits = 4;

/// Literal text, and the conversion that follows it, if any.
struct Directive {
  std::string text;
  std::string shape;  ///< Flags, width and precision.
  std::string length;
  char letter = 0;
};

/// Takes the quoted format, and gives it with its escapes resolved.
std::string take_format(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  if (rest.empty()) fail("Argument required (format-control string and values to print).");
  if (!rest.starts_with('"')) fail("Bad format string, missing '\"'.");
  rest.remove_prefix(1);
  std::string format;
  while (!rest.starts_with('"')) {
    if (rest.empty()) fail("Bad format string, non-terminated '\"'.");
    const char next = rest.front();
    rest.remove_prefix(1);
    format += next == '\\' ? static_cast<char>(take_escape(rest)) : next;
  }
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
  if (!rest.empty() && !rest.starts_with(',')) fail("Invalid argument syntax");
  rest.remove_prefix(rest.empty() ? 0 : 1);
  return format;
}

std::string take_while(std::string_view& rest, std::string_view wanted, size_t most) {
  const std::string taken(rest.substr(0, rest.find_first_not_of(wanted)));
  if (taken.size() > most) fail("Format specifier is too long.");
  rest.remove_prefix(taken.size());
  return taken;
}

/// What follows a `%`.
void take_conversion(std::string_view& rest, Directive& directive) {
  constexpr std::string_view kFlags = "-+ #0", kDigits = "0123456789";
  directive.shape = take_while(rest, kFlags, kFlags.size());
  directive.shape += take_while(rest, kDigits, kMaxWidthDigits);
  directive.shape += take_while(rest, ".", 1);
  directive.shape += take_while(rest, kDigits, kMaxWidthDigits);
  directive.length = take_while(rest, "hlLzjt", 2);
  if (rest.empty()) fail("Incomplete format specifier at end of format string");
  directive.letter = rest.front();
  rest.remove_prefix(1);
  if (directive.letter == '*') fail("`*' not supported for precision or width in printf");
  if (directive.letter == 'n') fail("Format specifier `n' not supported in printf");
  if (std::string_view("diuxXocspeEfFgGaAV").find(directive.letter) == std::string_view::npos) {
    fail("Unrecognized format specifier '{}' in printf", directive.letter);
  }
}

/// The last has only text.
std::vector<Directive> split_format(std::string_view rest) {
  std::vector<Directive> directives(1);
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '%' && !rest.starts_with('%')) {
      take_conversion(rest, directives.back());
      directives.emplace_back();
    } else {
      directives.back().text += next;
      rest.remove_prefix(next == '%' ? 1 : 0);
    }
  }
  return directives;
}

template <class Argument>
std::string c_format(const Directive& directive, std::string_view conversion, Argument argument) {
  const std::string format = "%" + directive.shape + std::string(conversion);
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), argument), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), argument);
  return text;
}

std::string padded(const Directive& directive, const std::string& text) {
  return escape_controls(c_format(directive, "s", text.c_str()), "\n\t");
}

std::string format_string(Program& program, const Directive& directive, const Value& value) {
  if (is_scalar(value.type()) && program.number(value).is_zero()) {
    if (program.target_of(value) == Address{}) return padded(directive, "(null)");
  }
  if (directive.length != "l") return padded(directive, read_text(program, value));
  const Text wide = read_units(program.context(), program.target_of(program.decayed(value)),
                               sizeof(char32_t), kUnlimited);
  if (wide.fault) fail_to_access(*wide.fault);
  std::string text;
  for (const char32_t unit : wide.units) append_utf8(text, unit);
  return padded(directive, text);
}

std::string format_integer(const Directive& directive, const Number& number) {
  const size_t size = directive.length.empty()   ? sizeof(int)
                      : directive.length == "h"  ? sizeof(short)
                      : directive.length == "hh" ? sizeof(char)
                                                 : sizeof(long);
  const int64_t bits = number.to_int64();
  const bool is_signed = directive.letter == 'd' || directive.letter == 'i';
  return c_format(directive, std::string{'l', directive.letter},
                  Number::from_bits(bytes_of(bits).first(size), is_signed).to_int64());
}

std::string format_argument(Program& program, const Directive& directive, const Value& argument) {
  if (directive.letter == 'V')
    return padded(directive, format_value(argument, program.context(), {}, Style::Listing));
  Value value = program.referent(argument);
  if (directive.letter == 's') return format_string(program, directive, value);
  value = program.decayed(value);
  if (!is_scalar(value.type())) fail("Value can't be converted to integer.");
  const Number number = is_pointer(value.type())
                            ? Number::from_unsigned(flat_address(program, value))
                            : program.number(value);
  if (directive.letter == 'c')
    return padded(directive, std::string(1, static_cast<char>(number.bits())));
  if (directive.letter == 'p') {
    return padded(directive, number.is_zero() ? "(nil)" : strfmt("{:#x}", number.bits()));
  }
  if (std::string_view("diuxXo").find(directive.letter) != std::string_view::npos) {
    return format_integer(directive, number);
  }
  if (directive.length == "L")
    return c_format(directive, std::string{'L', directive.letter}, number.to_real());
  return c_format(directive, {&directive.letter, 1}, static_cast<double>(number.to_real()));
}

}  // namespace

std::string format_printf(std::string_view arguments, Context& context) {
  const std::vector<Directive> directives = split_format(take_format(arguments));
  const std::vector<Expression> expressions = Expression::parse_list(arguments, context);
  if (expressions.size() + 1 != directives.size()) {
    fail("Wrong number of arguments for specified format-string");
  }
  Program program(context);
  std::string text;
  for (size_t i = 0; i < expressions.size(); ++i) {
    text += directives[i].text;
    text += format_argument(program, directives[i], expressions[i].evaluate(context));
  }
  return text + directives.back().text;
}

}  // namespace wavestep::values
