#include "values/type_traits.h"

#include <algorithm>
#include <bit>
#include <map>

#include "values/spelling.h"

namespace wavestep::values {
namespace {

/// Fixed by libstdc++'s ABI.
constexpr uint64_t kStringSize = 32;

struct ShortFloatRecord {
  std::string_view single;
  std::string_view pair;
  Builtin number;
};

constexpr ShortFloatRecord kShortFloatRecords[] = {
    {"__half", "__half2", Builtin::Half},
    {"__half_raw", "__half2_raw", Builtin::Half},
    {"__hip_bfloat16", "__hip_bfloat162", Builtin::BFloat16},
    {"hip_bfloat16", "hip_bfloat162", Builtin::BFloat16},
};

/// `known` makes the walk linear, and ends it in a type that contains itself.
uint64_t find_alignment(const Type* type, std::map<const Type*, uint64_t>& known, unsigned depth) {
  if (type->alignment != 0) return type->alignment;
  if (type->kind == TypeKind::Typedef || type->is_qualifier() ||
      (type->kind == TypeKind::Array && !type->is_vector)) {
    return find_alignment(type->target, known, depth);
  }
  if (type->kind == TypeKind::Complex) return std::max<uint64_t>(type->size() / 2, 1);
  if (type->kind == TypeKind::MemberPointer) return sizeof(uint64_t);
  if (!type->is_record()) return std::max<uint64_t>(std::bit_floor(type->size()), 1);
  if (!type->body().is_complete) return sizeof(uint64_t);

  const auto [entry, is_new] = known.try_emplace(type, 1);
  if (!is_new || depth > kMaxTypeDepth) return entry->second;
  const auto include = [&, &alignment = entry->second](const Type* part) {
    alignment = std::max(alignment, find_alignment(part, known, depth + 1));
  };
  for (const symbols::BaseClass& base : type->body().bases) include(base.type);
  for (const symbols::Member& member : type->body().members) {
    if (!member.is_static) include(member.type);
  }
  // A packed struct is recognised by a size that is no multiple of its members' alignment.
  while (type->size() % entry->second != 0) entry->second /= 2;
  return entry->second;
}

}  // namespace

uint64_t size_of(const Type* type) {
  if (const uint64_t size = type->size(); size != 0) return size;
  type = type->stripped();
  if (type->kind == TypeKind::Array) {
    uint64_t total = 0;
    const bool overflows =
        __builtin_mul_overflow(type->count.value_or(0), size_of(type->target), &total);
    return overflows ? 0 : total;
  }
  const bool is_string = type->name.starts_with("std::__cxx11::basic_string<") &&
                         TemplateName(type->name).tail.empty();
  return is_string ? kStringSize : 0;
}

uint64_t alignment_of(const Type* type) {
  std::map<const Type*, uint64_t> known;
  return find_alignment(type, known, 0);
}

std::optional<FloatFormat> float_format_of(const Type* type) {
  type = type->stripped();
  if (type->kind == TypeKind::Float) return type->float_format;
  if (!type->is_record()) return std::nullopt;
  for (const ShortFloatRecord& record : kShortFloatRecords) {
    if (type->name == record.single && type->size() == 2) {
      return builtin_type(record.number)->float_format;
    }
  }
  return std::nullopt;
}

bool is_integral(const Type* type) {
  using enum TypeKind;
  const TypeKind kind = kind_of(type);
  return kind == Integer || kind == Character || kind == Bool || kind == Enum;
}

bool is_arithmetic(const Type* type) { return is_integral(type) || float_format_of(type); }

bool is_pointer(const Type* type) { return kind_of(type) == TypeKind::Pointer; }

bool is_scalar(const Type* type) {
  return is_arithmetic(type) || is_pointer(type) || kind_of(type) == TypeKind::MemberPointer;
}

bool is_record(const Type* type) { return type->stripped()->is_record() && !float_format_of(type); }

bool is_character(const Type* type) {
  const uint64_t size = type->size();
  if (kind_of(type) == TypeKind::Character) return size == 1 || size == 2 || size == 4;
  return type->stripped()->name == "wchar_t" && size == 4;
}

bool is_const(const Type* type) {
  for (; type->kind == TypeKind::Typedef || type->is_qualifier(); type = type->target) {
    if (type->kind == TypeKind::Const) return true;
  }
  return false;
}

bool is_untyped(const Type* type) { return type->name.ends_with(" variable, no debug info>"); }

std::string_view keyword_of(const Type* type) {
  switch (kind_of(type)) {
    case TypeKind::Struct: return "struct";
    case TypeKind::Class: return "class";
    case TypeKind::Union: return "union";
    case TypeKind::Enum: return "enum";
    default: return {};
  }
}

bool is_same_type(const Type* first, const Type* second) {
  first = first->stripped();
  second = second->stripped();
  if (first == second) return true;
  if (first->is_record() && second->is_record()) {
    return is_same_name(first->name, second->name) &&
           (!first->name.empty() || first->size() == second->size());
  }
  if (first->kind != second->kind) return false;
  switch (first->kind) {
    case TypeKind::Void: return true;
    case TypeKind::Function:
      if (first->parameters.size() != second->parameters.size()) return false;
      [[fallthrough]];
    case TypeKind::Pointer:
    case TypeKind::Reference:
    case TypeKind::RvalueReference:
    case TypeKind::MemberPointer:
    case TypeKind::Array:
      return first->count == second->count && is_same_type(first->target, second->target);
    default: return is_same_name(first->name, second->name);
  }
}

std::optional<VectorShape> vector_shape_of(const Type* type) {
  type = type->stripped();
  if (type->is_vector && type->count) return VectorShape{type->target, *type->count};
  if (!type->is_record()) return std::nullopt;
  for (const ShortFloatRecord& record : kShortFloatRecords) {
    if (type->name == record.pair) return VectorShape{builtin_type(record.number), 2};
  }
  // How x, y, z and w are declared differs between HIP versions; where they lie does not.
  if (!type->name.starts_with("HIP_vector_type<")) return std::nullopt;
  const auto& arguments = type->body().template_arguments;
  if (arguments.size() != 2 || arguments[0].type == nullptr) return std::nullopt;
  const auto count = static_cast<uint64_t>(arguments[1].value.value_or(0));
  if (count < 1 || count > 4) return std::nullopt;
  return VectorShape{arguments[0].type, count};
}

}  // namespace wavestep::values
