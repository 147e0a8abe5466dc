#include "symbols/type.h"

#include <array>
#include <utility>

namespace wavestep::symbols {
namespace {

constexpr uint64_t kPointerSize = 8;

TypeHead scalar(TypeKind kind, const char* name, uint64_t size, bool is_signed) {
  return {.kind = kind, .name = name, .byte_size = size, .is_signed = is_signed};
}

TypeHead real(const char* name, uint64_t size, FloatFormat format) {
  return {.kind = TypeKind::Float, .name = name, .byte_size = size, .float_format = format};
}

TypeHead describe(Builtin which, const Type* void_type) {
  using enum TypeKind;
  switch (which) {
    case Builtin::Void: return scalar(Void, "void", 1, false);
    case Builtin::Bool: return scalar(Bool, "bool", 1, false);
    case Builtin::Char: return scalar(Character, "char", 1, true);
    case Builtin::SignedChar: return scalar(Character, "signed char", 1, true);
    case Builtin::UnsignedChar: return scalar(Character, "unsigned char", 1, false);
    case Builtin::WideChar: return scalar(Character, "wchar_t", 4, true);
    case Builtin::Char16: return scalar(Character, "char16_t", 2, false);
    case Builtin::Char32: return scalar(Character, "char32_t", 4, false);
    case Builtin::Short: return scalar(Integer, "short", 2, true);
    case Builtin::UnsignedShort: return scalar(Integer, "unsigned short", 2, false);
    case Builtin::Int: return scalar(Integer, "int", 4, true);
    case Builtin::UnsignedInt: return scalar(Integer, "unsigned int", 4, false);
    case Builtin::Long: return scalar(Integer, "long", 8, true);
    case Builtin::UnsignedLong: return scalar(Integer, "unsigned long", 8, false);
    case Builtin::LongLong: return scalar(Integer, "long long", 8, true);
    case Builtin::UnsignedLongLong: return scalar(Integer, "unsigned long long", 8, false);
    case Builtin::Int128: return scalar(Integer, "__int128", 16, true);
    case Builtin::UnsignedInt128: return scalar(Integer, "unsigned __int128", 16, false);
    case Builtin::Half: return real("_Float16", 2, FloatFormat::Half);
    case Builtin::BFloat16: return real("__bf16", 2, FloatFormat::BFloat16);
    case Builtin::Float: return real("float", 4, FloatFormat::Single);
    case Builtin::Double: return real("double", 8, FloatFormat::Double);
    case Builtin::LongDouble: return real("long double", 16, FloatFormat::X87);
    case Builtin::NullPointer: break;
  }
  return {
      .kind = Pointer, .name = "decltype(nullptr)", .byte_size = kPointerSize, .target = void_type};
}

}  // namespace

Type::Type(TypeHead head, BodyReader read_body)
    : TypeHead(std::move(head)), read_body_(std::move(read_body)) {}

uint64_t Type::size() const {
  if (kind == TypeKind::Typedef || is_qualifier()) return target->size();
  if (kind == TypeKind::Void || kind == TypeKind::Function) return 1;
  if (byte_size != 0) return byte_size;
  if (kind != TypeKind::Array) return body().size;
  uint64_t total = 0;
  return __builtin_mul_overflow(count.value_or(0), target->size(), &total) ? 0 : total;
}

const TypeBody& Type::body() const {
  // The reader is taken away first, so that a body which asks for itself finds an empty one.
  if (read_body_) body_ = std::exchange(read_body_, nullptr)();
  return body_;
}

const Type* Type::stripped() const {
  const Type* type = this;
  while (type->kind == TypeKind::Typedef || type->is_qualifier()) type = type->target;
  return type;
}

const Type* builtin_type(Builtin which) {
  static TypeArena arena;
  static const auto types = [] {
    std::array<const Type*, static_cast<size_t>(Builtin::NullPointer) + 1> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = arena.add(describe(Builtin(i), all[0]));
    return all;
  }();
  return types[static_cast<size_t>(which)];
}

const Type* TypeArena::add(TypeHead head, TypeBody body) {
  return add_lazy(std::move(head), [body = std::move(body)]() mutable { return std::move(body); });
}

const Type* TypeArena::add_lazy(TypeHead head, Type::BodyReader read_body) {
  return &types_.emplace_back(std::move(head), std::move(read_body));
}

const Type* TypeArena::pointer_to(const Type* target, std::optional<AddressSpace> space) {
  const bool is_narrow = space && *space != AddressSpace::Global && *space != AddressSpace::Generic;
  return intern({.kind = TypeKind::Pointer,
                 .byte_size = is_narrow ? sizeof(uint32_t) : kPointerSize,
                 .target = target,
                 .address_space = space},
                space ? static_cast<uint64_t>(*space) + 1 : 0);
}

const Type* TypeArena::array_of(const Type* element, uint64_t count) {
  return intern({.kind = TypeKind::Array, .target = element, .count = count}, count);
}

const Type* TypeArena::derive(TypeKind kind, const Type* target) {
  const bool is_reference = kind == TypeKind::Reference || kind == TypeKind::RvalueReference;
  return intern({.kind = kind, .byte_size = is_reference ? kPointerSize : 0, .target = target}, 0);
}

const Type* TypeArena::intern(TypeHead head, uint64_t detail) {
  const Type*& type = derived_[{head.kind, head.target, detail}];
  if (type == nullptr) type = add_lazy(std::move(head), nullptr);
  return type;
}

}  // namespace wavestep::symbols
