#include <algorithm>
#include <charconv>
#include <utility>

#include "support/error.h"
#include "values/print.h"
#include "values/scalar_format.h"
#include "values/text.h"

namespace wavestep::values {
namespace {

constexpr std::string_view kSizes = "bhwg";
constexpr std::string_view kLetters = "xduotcafszi";
constexpr int64_t kMostUnits = 1 << 20;

using Write = std::function<void(std::string_view)>;

unsigned bytes_in(char size) { return 1U << kSizes.find(size); }

void remember(Context& context, const Value& last) {
  context.store().set_variable("_", Program(context).address_of(last), context);
  context.store().set_variable("__", last, context);
}

const Type* unit_type(const FormatSpec& spec, TypeFactory& types) {
  if (spec.letter == 'f' && spec.size != 'b') {
    return builtin_type(spec.size == 'g'   ? Builtin::Double
                        : spec.size == 'w' ? Builtin::Float
                                           : Builtin::Half);
  }
  return types.sized_integer(bytes_in(spec.size), true);
}

std::string format_unit(Program& program, const Value& unit, char letter) {
  const Bytes bytes = unit.bytes(program.context());
  // Unlike `print`, `x` shows leading zeros.
  if (letter == 't') return strfmt("{:0{}b}", to_unsigned(bytes), bytes.size() * 8);
  return format_scalar(program, unit.type(), bytes, {.format = letter == 'x' ? 'z' : letter});
}

Address examine_units(Address start, const FormatSpec& spec, Context& context, const Write& write) {
  Program program(context);
  const Type* type = unit_type(spec, context.types());
  const uint64_t size = type->size(), count = std::abs(spec.count);
  const uint64_t per_row = spec.letter == 'a' || size == 8 ? 2 : size == 4 ? 4 : 8;
  const Address first = spec.count < 0 ? start + -(count * size) : start;
  std::string row;
  for (uint64_t i = 0; i < count; ++i) {
    const Value unit = Value::at(type, first + i * size);
    if (row.empty()) row = format_address(*unit.address(), context) + ":";
    row += '\t';
    if (!unit.read(context).gaps.empty()) write(row);
    row += format_unit(program, unit, spec.letter);
    if ((i + 1) % per_row == 0 || i + 1 == count) write(std::exchange(row, {}) + "\n");
    if (i + 1 == count) remember(context, unit);
  }
  return spec.count < 0 ? first : first + count * size;
}

/// The start of the string that ends just before `end`.
Address string_before(Address end, const Type* character, uint64_t limit, Context& context) {
  const uint64_t width = character->size();
  Address start = end + -width;
  for (uint64_t length = 1; length < std::min(limit, kMaxValueSize); ++length) {
    const symbols::Contents unit = Value::at(character, start + -width).read(context);
    if (!unit.gaps.empty() || to_unsigned(unit.bytes) == 0) break;
    start = start + -width;
  }
  return start;
}

Address examine_strings(Address start, const FormatSpec& spec, Context& context,
                        const PrintOptions& options, const Write& write) {
  const Type* character = builtin_type(spec.size == 'h'   ? Builtin::Char16
                                       : spec.size == 'w' ? Builtin::Char32
                                                          : Builtin::Char);
  for (int64_t i = 0; i > spec.count; --i) {
    start = string_before(start, character, options.elements, context);
  }
  Address next = start;
  for (int64_t i = 0; i < std::abs(spec.count); ++i) {
    const Text text = read_units(context, next, character->size(), options.elements);
    write(format_address(next, context) + ":\t" + quote_string(text, character, options) + "\n");
    if (text.fault) break;
    remember(context, Value::at(character, next));
    next = next + (text.units.size() + (text.goes_on ? 0 : 1)) * character->size();
  }
  return spec.count < 0 ? start : next;
}

}  // namespace

FormatSpec FormatSpec::take(std::string_view& arguments) {
  FormatSpec spec;
  if (!arguments.starts_with('/')) return spec;
  arguments.remove_prefix(1);
  const auto [end, error] = std::from_chars(arguments.begin(), arguments.end(), spec.count);
  if (error == std::errc::result_out_of_range || spec.count > kMostUnits ||
      spec.count < -kMostUnits) {
    fail("Item count is more than {}.", kMostUnits);
  }
  arguments.remove_prefix(end - arguments.begin());
  if (error != std::errc() && arguments.starts_with('-')) {
    spec.count = -1;
    arguments.remove_prefix(1);
  }
  for (; !arguments.empty() && 'a' <= arguments[0] && arguments[0] <= 'z';
       arguments.remove_prefix(1)) {
    const char letter = arguments.front();
    if (letter == 'r') {
      spec.raw = true;
    } else if (kSizes.find(letter) != kSizes.npos) {
      spec.size = letter;
    } else if (kLetters.find(letter) != kLetters.npos) {
      spec.letter = letter;
    } else {
      fail("Undefined output format \"{}\".", letter);
    }
  }
  arguments.remove_prefix(std::min(arguments.find_first_not_of(" \t"), arguments.size()));
  return spec;
}

PrintOptions FormatSpec::applied_to(PrintOptions options) const {
  if (size != 0) fail("Size letters are meaningless in \"print\" command.");
  if (count != 1) fail("Item count other than 1 is meaningless in \"print\" command.");
  if (letter == 'i') fail("Format letter \"i\" is meaningless in \"print\" command.");
  options.format = letter;
  options.raw |= raw;
  return options;
}

FormatSpec FormatSpec::completed(const FormatSpec& previous) const {
  FormatSpec spec = *this;
  if (spec.letter == 0) spec.letter = previous.letter != 0 ? previous.letter : 'x';
  if (spec.size != 0) return spec;
  spec.size = previous.size != 0 ? previous.size : 'w';
  if (spec.letter == 'c' || spec.letter == 's') spec.size = 'b';
  if (spec.letter == 'a' || (spec.letter == 'f' && previous.size != 'w')) spec.size = 'g';
  return spec;
}

Address examine(Address start, const FormatSpec& spec, Context& context,
                const PrintOptions& options, const Write& write) {
  invariant(spec.letter != 0 && spec.letter != 'i' && spec.size != 0, "the format is complete");
  if (spec.letter == 's') return examine_strings(start, spec, context, options, write);
  return examine_units(start, spec, context, write);
}

}  // namespace wavestep::values
