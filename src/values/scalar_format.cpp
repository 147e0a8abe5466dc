#include "values/scalar_format.h"

#include <algorithm>
#include <bit>

#include "support/format.h"
#include "values/spelling.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

std::string decimal(const Number& number) {
  return number.is_negative() ? strfmt("-{}", -number.bits()) : strfmt("{}", number.bits());
}

std::string character(const Number& number, const Type* type) {
  const auto mask = static_cast<char32_t>((uint64_t{1} << type->size() * 8) - 1);
  return decimal(number) + " " + quote_character(static_cast<char32_t>(number.bits()) & mask, type);
}

/// The letters that show bits: x z o t d u.
std::string format_bits(ByteView bytes, char letter) {
  const UInt128 bits = Number::from_bits(bytes, false).bits();
  switch (letter) {
    case 'x': return strfmt("{:#x}", bits);
    case 'z': return strfmt("0x{:0{}x}", bits, std::min(bytes.size(), sizeof bits) * 2);
    case 'o': return strfmt("{:#o}", bits);
    case 't': return strfmt("{:b}", bits);
    default: return decimal(Number::from_bits(bytes, letter == 'd'));
  }
}

std::string format_as_float(const Type* type, ByteView bytes) {
  std::optional<FloatFormat> format = float_format_of(type);
  if (!format && bytes.size() == sizeof(float)) format = FloatFormat::Single;
  if (!format && bytes.size() == sizeof(double)) format = FloatFormat::Double;
  return format ? float_to_string(bytes, *format) : decimal(Number::decode(type, bytes));
}

Address address_in(const Type* type, ByteView bytes) {
  return {to_unsigned(bytes), type->stripped()->address_space.value_or(AddressSpace::Global)};
}

std::string format_with_letter(Context& context, const Type* type, ByteView bytes, char letter) {
  if (letter == 'f') return format_as_float(type, bytes);
  if (letter == 'a') return format_address(address_in(type, bytes), context);
  if (letter == 'c') {
    const bool is_unsigned = is_integral(type) && !type->stripped()->is_signed;
    const Type* narrow = builtin_type(is_unsigned ? Builtin::UnsignedChar : Builtin::Char);
    return character(Number::decode(type, bytes).converted_to(narrow), narrow);
  }
  constexpr size_t kX87Bytes = 10;  // The rest is padding.
  if (float_format_of(type) == FloatFormat::X87)
    bytes = bytes.first(std::min(bytes.size(), kX87Bytes));
  const AddressSpace space = address_in(type, bytes).space;
  return (space == AddressSpace::Global ? "" : std::string(name_of(space)) + "#") +
         format_bits(bytes, letter);
}

std::string format_enum(const Type* type, const Number& number) {
  const std::vector<symbols::Enumerator>& all = type->body().enumerators;
  const std::string scope = canonical_name(type->is_scoped ? type->name : scope_of(type->name));
  const auto name = [&](const symbols::Enumerator& enumerator) {
    return scope.empty() ? enumerator.name : scope + "::" + enumerator.name;
  };
  const auto bits_of = [type](const symbols::Enumerator& enumerator) {
    return Number::from_signed(enumerator.value).converted_to(type).bits();
  };
  const auto exact = std::ranges::find(all, number.bits(), bits_of);
  if (exact != all.end()) return name(*exact);

  const bool is_flags = std::ranges::all_of(all, [](const symbols::Enumerator& enumerator) {
    return std::popcount(static_cast<uint64_t>(enumerator.value)) <= 1;
  });
  if (!is_flags || all.empty() || number.is_zero() || number.is_negative()) return decimal(number);
  std::string text;
  UInt128 rest = number.bits();
  for (const symbols::Enumerator& enumerator : all) {
    if ((rest & bits_of(enumerator)) == 0) continue;
    rest &= ~bits_of(enumerator);
    text += (text.empty() ? "" : " | ") + name(enumerator);
  }
  if (rest != 0) text += strfmt("{}unknown: {:#x}", text.empty() ? "" : " | ", rest);
  return "(" + text + ")";
}

std::string format_flags(const Type* type, UInt128 bits) {
  std::string text = "[ ";
  for (const symbols::Member& field : type->body().members) {
    const UInt128 value = bits >> field.bit_offset & ((UInt128{1} << field.bit_size) - 1);
    if (field.bit_size > 1) text += strfmt("{}={} ", field.name, value);
    if (field.bit_size == 1 && value != 0) text += field.name + " ";
  }
  return text + "]";
}

std::string format_member_pointer(Context& context, const Type* type, ByteView bytes) {
  const uint64_t word = to_unsigned(bytes);
  if (kind_of(type->target) == TypeKind::Function) {
    if (word == 0) return "NULL";
    if ((word & 1) != 0) return strfmt("&virtual table offset {}", word / sizeof(uint64_t));
    return format_address({word}, context);
  }
  if (word == ~uint64_t{0}) return "NULL";
  if (const Type* record = type->containing_class) {
    for (const symbols::Member& member : record->stripped()->body().members) {
      if (member.is_static || member.bit_offset != word * 8) continue;
      return strfmt("&{}::{}", type_name(record), member.name);
    }
  }
  return strfmt("{}", word);
}

std::string format_data_pointer(Context& context, const Type* type, ByteView bytes,
                                const PrintOptions& options) {
  if (type->name == builtin_type(Builtin::NullPointer)->name) return "0";
  const Address address = address_in(type, bytes);
  std::string text = format_pointer(context, address, options);
  if (!is_character(type->target) || address == Address{}) return text;
  const Text string = read_units(context, address, type->target->size(), options.elements);
  return text + (text.empty() ? "" : " ") + quote_string(string, type->target, options);
}

char letter_for(const Type* type, const PrintOptions& options) {
  if (options.format != 0 && options.format != 's') return options.format;
  const bool follows_radix =
      is_integral(type) && type->kind != TypeKind::Enum && type->body().members.empty();
  if (!follows_radix || options.output_radix == 10) return 0;
  return options.output_radix == 8 ? 'o' : 'x';
}

}  // namespace

std::string format_scalar(Program& program, const Type* type, ByteView bytes,
                          const PrintOptions& options) {
  Context& context = program.context();
  type = type->stripped();
  if (const char letter = letter_for(type, options)) {
    return format_with_letter(context, type, bytes, letter);
  }
  if (const std::optional<FloatFormat> format = float_format_of(type)) {
    return float_to_string(bytes, *format);
  }
  const Number number = Number::decode(type, bytes);
  if (is_character(type)) return character(number, type);
  switch (type->kind) {
    case TypeKind::Enum: return format_enum(type, number);
    case TypeKind::Pointer: return format_data_pointer(context, type, bytes, options);
    case TypeKind::MemberPointer: return format_member_pointer(context, type, bytes);
    case TypeKind::Bool:
      return number.bits() > 1 ? decimal(number) : number.is_zero() ? "false" : "true";
    default:
      return type->body().members.empty() ? decimal(number) : format_flags(type, number.bits());
  }
}

std::string format_pointer(Context& context, Address address, const PrintOptions& options) {
  std::string text = options.address ? to_string(address) : "";
  const bool may_have_symbol = options.symbol && address.space == AddressSpace::Global;
  if (const auto symbol = may_have_symbol ? context.symbol_at(address.offset) : std::nullopt) {
    text += strfmt("{}<{}{}>", text.empty() ? "" : " ", escape_controls(symbol->name),
                   symbol->offset == 0 ? "" : strfmt("+{}", symbol->offset));
  }
  return text;
}

std::string format_address(Address address, Context& context) {
  return format_pointer(context, address, {});
}

}  // namespace wavestep::values
