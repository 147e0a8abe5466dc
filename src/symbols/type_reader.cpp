#include "symbols/type_reader.h"

#include <ranges>

#include "support/scope_exit.h"
#include "symbols/cursor.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

constexpr unsigned kMaxDepth = 200;
constexpr uint8_t kConstu = 0x10, kPlusUconst = 0x23;

std::optional<FloatFormat> float_format(std::string_view name, uint64_t size) {
  switch (size) {
    case 2: return name.find("bf") != name.npos ? FloatFormat::BFloat16 : FloatFormat::Half;
    case 4: return FloatFormat::Single;
    case 8: return FloatFormat::Double;
    case 16: return name.find("128") != name.npos ? FloatFormat::Quad : FloatFormat::X87;
    default: return std::nullopt;
  }
}

const Type* complex_part(uint64_t size) {
  if (size == 8) return builtin_type(Builtin::Float);
  if (size == 16) return builtin_type(Builtin::Double);
  return size == 32 ? builtin_type(Builtin::LongDouble) : nullptr;
}

TypeHead describe_base_type(Die die) {
  TypeHead head{.name = tidy_type_name(die.name()),
                .byte_size = die.number(DW_AT_byte_size).value_or(0)};
  if (head.byte_size == 0 || head.byte_size > 32) return {.name = "<unknown type>"};
  const uint64_t encoding = die.number(DW_AT_encoding).value_or(0);
  head.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  switch (encoding) {
    case DW_ATE_boolean: head.kind = TypeKind::Bool; break;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: head.kind = TypeKind::Character; break;
    case DW_ATE_signed:
    case DW_ATE_unsigned: {
      const bool is_character = head.name == "wchar_t" || head.name.starts_with("char");
      head.kind = is_character ? TypeKind::Character : TypeKind::Integer;
      break;
    }
    case DW_ATE_float:
      if (const auto format = float_format(head.name, head.byte_size)) {
        head.kind = TypeKind::Float;
        head.float_format = *format;
      }
      break;
    case DW_ATE_complex_float:
      head.target = complex_part(head.byte_size);
      if (head.target != nullptr) head.kind = TypeKind::Complex;
      break;
    default: break;
  }
  return head;
}

std::vector<Die> dimensions_of(Die array) {
  std::vector<Die> dimensions = array.children();
  std::erase_if(dimensions, [](Die child) { return child.tag() != DW_TAG_subrange_type; });
  return dimensions;
}

std::optional<uint64_t> element_count(Die subrange) {
  if (subrange.has(DW_AT_count)) return subrange.number(DW_AT_count);
  const auto last = subrange.number(DW_AT_upper_bound);
  return last ? std::optional(*last + 1) : std::nullopt;
}

/// Only pointers that are too short to be flat need to say where they lead.
std::optional<AddressSpace> pointer_space(Die die) {
  // AMD's compiler had the attribute at 0x3e0e before that number was given away.
  for (const Attribute attribute : {DW_AT_LLVM_address_space, Attribute{0x3e0e}}) {
    for (const AddressSpace space : {AddressSpace::Local, AddressSpace::PrivateLane}) {
      if (die.number(attribute) == static_cast<uint64_t>(space)) return space;
    }
  }
  return std::nullopt;
}

Access access_of(Die die, Access otherwise) {
  const uint64_t code = die.number(DW_AT_accessibility).value_or(0);
  return code >= 1 && code <= 3 ? Access(code - 1) : otherwise;
}

/// A number that the attribute has either plainly or as an expression of one operation.
std::optional<uint64_t> simple_operand(Die die, Attribute attribute, uint8_t operation) {
  const auto expression = die.block(attribute);
  if (!expression) return die.number(attribute);
  try {
    Cursor cursor(*expression);
    if (cursor.read<uint8_t>() != operation) return std::nullopt;
    return cursor.uleb();
  } catch (const Error&) {
    return std::nullopt;
  }
}

uint64_t member_offset(Die die) {
  return simple_operand(die, DW_AT_data_member_location, kPlusUconst).value_or(0);
}

/// Whether the method is a destructor, or a copy or move constructor, that the user wrote.
bool is_user_provided_lifetime(Die die, const Method& method, std::string_view class_name) {
  constexpr uint64_t kDefaultedInClass = 1;
  if (method.is_artificial || die.flag(DW_AT_deleted)) return false;
  if (die.number(DW_AT_defaulted) == kDefaultedInClass) return false;
  if (method.name.starts_with('~')) return true;
  if (method.name != stem_of(class_name) || method.type->parameters.size() != 2) return false;
  const Type* source = method.type->parameters.back()->stripped();
  return source->is_reference() && source->target->stripped()->name.ends_with(class_name);
}

bool is_passed_by_value(const Type* type) {
  for (type = type->stripped(); type->kind == TypeKind::Array;) type = type->target->stripped();
  return type->body().is_passed_by_value;
}

bool has_only_trivial_parts(const TypeBody& body) {
  const auto is_trivial_base = [](const BaseClass& base) {
    return !base.is_virtual && is_passed_by_value(base.type);
  };
  const auto is_trivial_member = [](const Member& member) {
    return member.is_static || is_passed_by_value(member.type);
  };
  return std::ranges::none_of(body.methods, &Method::is_virtual) &&
         std::ranges::all_of(body.bases, is_trivial_base) &&
         std::ranges::all_of(body.members, is_trivial_member);
}

}  // namespace

std::optional<Bytes> read_constant(Die die, const Type& type) {
  if (const auto bytes = die.block(DW_AT_const_value)) return Bytes(bytes->begin(), bytes->end());
  if (const auto number = die.number(DW_AT_const_value)) {
    const bool is_negative = type.stripped()->is_signed && static_cast<int64_t>(*number) < 0;
    Bytes bytes = to_bytes(*number);
    bytes.resize(std::min<uint64_t>(type.size(), 16), is_negative ? std::byte{0xff} : std::byte{0});
    return bytes;
  }
  const ByteView text = as_bytes(die.text(DW_AT_const_value));
  if (text.empty()) return std::nullopt;
  Bytes bytes(text.begin(), text.end());
  bytes.emplace_back();
  return bytes;
}

const Type* TypeReader::read(Die die) {
  if (die.has(DW_AT_signature)) die = die.reference(DW_AT_signature);
  if (!die || depth_ == kMaxDepth) return make_error("<unknown type>");
  if (const auto [known, is_new] = types_.try_emplace(die.id()); !is_new) {
    return known->second != nullptr ? known->second : make_error("<cyclic type>");
  }
  ++depth_;
  const ScopeExit leave([&] { --depth_; });
  const Type* type = make(die);
  return types_[die.id()] = type;
}

const Type* TypeReader::type_of(Die die) {
  const Die holder = die.holder_of(DW_AT_type);
  return holder ? read(holder.reference(DW_AT_type)) : builtin_type(Builtin::Void);
}

const Type* TypeReader::unbounded_array_of(std::string_view element, Die function) {
  const Type* type = find_named(canonical_name(element), function);
  return type != nullptr ? arena_.add({.kind = TypeKind::Array, .target = type}) : nullptr;
}

const Type* TypeReader::with_lengths(Die die, const LengthReader& length_of) {
  if (!die || depth_ == kMaxDepth) return nullptr;
  const Type* declared = read(die);
  if (declared->target == nullptr) return nullptr;
  ++depth_;
  const ScopeExit leave([&] { --depth_; });
  const Type* target = with_lengths(die.reference(DW_AT_type), length_of);
  if (declared->kind != TypeKind::Array) {
    if (target == nullptr || declared->kind == TypeKind::Typedef) return target;
    if (declared->is_qualifier() || declared->is_reference()) {
      return arena_.derive(declared->kind, target);
    }
    return declared->kind == TypeKind::Pointer ? arena_.pointer_to(target, declared->address_space)
                                               : nullptr;
  }

  bool is_variable = target != nullptr;
  const Type* type = is_variable ? target : type_of(die);
  for (const Die dimension : dimensions_of(die) | std::views::reverse) {
    std::optional<uint64_t> count = element_count(dimension);
    is_variable |= !count;
    if (!count) count = length_of(dimension);
    if (!count) return nullptr;
    type = arena_.array_of(type, *count);
  }
  return is_variable ? type : nullptr;
}

const Type* TypeReader::find_named(const std::string& name, Die function) {
  // Template parameters and local aliases come first, then those of the function's class.
  for (const Die scope : {function, function.origin(), function.declaration().parent()}) {
    for (const Die child : scope.children()) {
      const bool is_parameter = child.tag() == DW_TAG_template_type_parameter;
      if ((is_parameter || is_named_type(child.tag())) && child.name() == name) {
        return is_parameter ? type_of(child) : read(child);
      }
    }
  }
  for (int which = 0; which < static_cast<int>(Builtin::NullPointer); ++which) {
    const Type* builtin = builtin_type(Builtin(which));
    if (canonical_name(builtin->name) == name) return builtin;
  }
  const Die die = index_.find(NameIndex::Kind::Type, name);
  return die ? read(die) : nullptr;
}

const Type* TypeReader::make(Die die) {
  switch (die.tag()) {
    case DW_TAG_base_type: return arena_.add(describe_base_type(die));
    case DW_TAG_pointer_type: return make_pointer(TypeKind::Pointer, die);
    case DW_TAG_reference_type: return make_pointer(TypeKind::Reference, die);
    case DW_TAG_rvalue_reference_type: return make_pointer(TypeKind::RvalueReference, die);
    case DW_TAG_ptr_to_member_type: return make_pointer(TypeKind::MemberPointer, die);
    case DW_TAG_const_type: return arena_.derive(TypeKind::Const, type_of(die));
    case DW_TAG_volatile_type: return arena_.derive(TypeKind::Volatile, type_of(die));
    case DW_TAG_restrict_type: return arena_.derive(TypeKind::Restrict, type_of(die));
    case DW_TAG_atomic_type: return arena_.derive(TypeKind::Atomic, type_of(die));
    case DW_TAG_structure_type: return make_record(TypeKind::Struct, die);
    case DW_TAG_class_type: return make_record(TypeKind::Class, die);
    case DW_TAG_union_type: return make_record(TypeKind::Union, die);
    case DW_TAG_enumeration_type: return make_enum(die);
    case DW_TAG_array_type: return make_array(die);
    case DW_TAG_subprogram:
    case DW_TAG_subroutine_type: return make_function(die);
    case DW_TAG_typedef:
    case DW_TAG_template_alias:
      return arena_.add({.kind = TypeKind::Typedef,
                         .name = Units::qualified_name(die),
                         .target = type_of(die),
                         .alignment = die.number(DW_AT_alignment).value_or(0)});
    case DW_TAG_unspecified_type:
      return builtin_type(die.name() == "decltype(nullptr)" ? Builtin::NullPointer : Builtin::Void);
    default: return make_error("<unknown type>");
  }
}

const Type* TypeReader::make_pointer(TypeKind kind, Die die) {
  TypeHead head{.kind = kind, .target = type_of(die), .address_space = pointer_space(die)};
  uint64_t size = head.address_space ? sizeof(uint32_t) : sizeof(uint64_t);
  if (kind == TypeKind::MemberPointer) {
    head.containing_class = read(die.reference(DW_AT_containing_type));
    if (head.target->stripped()->kind == TypeKind::Function) size *= 2;
  }
  head.byte_size = size;
  return arena_.add(std::move(head));
}

const Type* TypeReader::make_array(Die die) {
  const std::vector<Die> dimensions = dimensions_of(die);
  if (dimensions.empty() || dimensions.size() > kMaxDepth) return make_error("<unknown type>");
  const bool is_vector = die.flag(DW_AT_GNU_vector);
  const Type* type = type_of(die);
  for (const Die dimension : dimensions | std::views::reverse) {
    // A vector of three is padded to four.
    type = arena_.add({.kind = TypeKind::Array,
                       .byte_size = is_vector ? die.number(DW_AT_byte_size).value_or(0) : 0,
                       .target = type,
                       .count = element_count(dimension),
                       .is_vector = is_vector});
  }
  return type;
}

const Type* TypeReader::make_function(Die die) {
  TypeHead head{.kind = TypeKind::Function, .target = type_of(die)};
  add_parameters(die, head);
  return arena_.add(std::move(head));
}

void TypeReader::add_parameters(Die list, TypeHead& function) {
  for (const Die child : list.children()) {
    if (child.tag() == DW_TAG_unspecified_parameters) function.is_variadic = true;
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack && list.tag() != child.tag()) {
      add_parameters(child, function);
    }
    if (child.tag() != DW_TAG_formal_parameter) continue;
    if (function.parameters.empty() && child.holder_of(DW_AT_artificial)) function.has_this = true;
    function.parameters.push_back(type_of(child));
  }
}

const Type* TypeReader::make_enum(Die die) {
  const Type* underlying = die.has(DW_AT_type) ? type_of(die) : builtin_type(Builtin::UnsignedInt);
  return arena_.add_lazy({.kind = TypeKind::Enum,
                          .name = Units::qualified_name(die),
                          .byte_size = die.number(DW_AT_byte_size).value_or(underlying->size()),
                          .target = underlying,
                          .is_signed = underlying->stripped()->is_signed,
                          .is_scoped = die.flag(DW_AT_enum_class)},
                         [this, die] { return read_body(die); });
}

const Type* TypeReader::make_record(TypeKind kind, Die die) {
  return arena_.add_lazy({.kind = kind,
                          .name = Units::qualified_name(die),
                          .byte_size = die.number(DW_AT_byte_size).value_or(0),
                          .alignment = die.number(DW_AT_alignment).value_or(0)},
                         [this, die] { return read_body(die); });
}

const Type* TypeReader::make_error(const char* what) { return arena_.add({.name = what}); }

TypeBody TypeReader::read_body(Die die) {
  if (die.flag(DW_AT_declaration)) {
    die = index_.find(NameIndex::Kind::Type, Units::qualified_name(die));
    if (!is_record(die.tag()) && die.tag() != DW_TAG_enumeration_type)
      return {.is_complete = false};
  }
  TypeBody body{.size = die.number(DW_AT_byte_size).value_or(0)};
  const Access usual = die.tag() == DW_TAG_class_type ? Access::Private : Access::Public;
  bool manages_lifetime = false;
  for (const Die child : die.children()) {
    const Access access = access_of(child, usual);
    switch (child.tag()) {
      case DW_TAG_member:
      case DW_TAG_variable: body.members.push_back(read_member(child, access)); break;
      case DW_TAG_inheritance:
        body.bases.push_back(
            {.type = type_of(child),
             .offset = member_offset(child),
             .access = access,
             .is_virtual = child.flag(DW_AT_virtuality),
             .offset_expression = child.block(DW_AT_data_member_location).value_or(ByteView{})});
        break;
      case DW_TAG_subprogram:
        body.methods.push_back(read_method(child, access));
        manages_lifetime |= is_user_provided_lifetime(child, body.methods.back(), die.name());
        break;
      case DW_TAG_typedef:
        body.typedefs.push_back({std::string(child.name()), type_of(child), access});
        break;
      case DW_TAG_enumerator:
        body.enumerators.push_back(
            {std::string(child.name()),
             static_cast<int64_t>(child.number(DW_AT_const_value).value_or(0))});
        break;
      case DW_TAG_GNU_template_parameter_pack:
        for (const Die argument : child.children()) add_template_argument(argument, body);
        break;
      default: add_template_argument(child, body);
    }
  }
  // Clang says how the type is passed. For GCC it follows from the C++ ABI.
  constexpr uint64_t kPassByValue = 5;
  const auto convention = die.number(DW_AT_calling_convention);
  body.is_passed_by_value =
      convention ? convention == kPassByValue : !manages_lifetime && has_only_trivial_parts(body);
  return body;
}

Member TypeReader::read_member(Die die, Access access) {
  Member member{.name = std::string(die.name()),
                .type = type_of(die),
                .bit_offset = die.number(DW_AT_data_bit_offset).value_or(member_offset(die) * 8),
                .bit_size = static_cast<uint32_t>(die.number(DW_AT_bit_size).value_or(0)),
                .access = access,
                .is_artificial = die.flag(DW_AT_artificial),
                .is_static = die.tag() == DW_TAG_variable || die.flag(DW_AT_declaration)};
  if (member.is_static) member.constant = read_constant(die, *member.type);
  // The older form counts from the most significant bit of a storage unit.
  if (const auto from_top = die.number(DW_AT_bit_offset)) {
    const uint64_t unit_size = die.number(DW_AT_byte_size).value_or(member.type->size());
    member.bit_offset += unit_size * 8 - *from_top - member.bit_size;
  }
  return member;
}

Method TypeReader::read_method(Die die, Access access) {
  const Type* type = read(die);
  return {.name = tidy_type_name(die.name()),
          .linkage_name = std::string(die.linkage_name()),
          .type = type,
          .access = access,
          .is_static = !type->has_this,
          .is_artificial = die.flag(DW_AT_artificial),
          .is_virtual = die.flag(DW_AT_virtuality),
          .vtable_slot = simple_operand(die, DW_AT_vtable_elem_location, kConstu)};
}

void TypeReader::add_template_argument(Die die, TypeBody& body) {
  if (die.tag() != DW_TAG_template_type_parameter && die.tag() != DW_TAG_template_value_parameter) {
    return;
  }
  body.template_arguments.push_back({.name = std::string(die.name()),
                                     .type = type_of(die),
                                     .value = die.number(DW_AT_const_value)});
}

}  // namespace wavestep::symbols
