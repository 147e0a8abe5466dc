#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"

namespace wavestep::symbols {

class Type;

enum class TypeKind {
  Error,  ///< Corrupt or unsupported debug information. The name says which.
  Void,
  Bool,
  Integer,
  Character,
  Float,
  Complex,  ///< Two of `target`.
  Enum,
  Pointer,  ///< Also `decltype(nullptr)`, which has that name and points to void.
  Reference,
  RvalueReference,
  MemberPointer,
  Array,
  Struct,
  Class,
  Union,
  Typedef,
  Const,
  Volatile,
  Restrict,
  Atomic,
  Function,
};

enum class FloatFormat { Half, BFloat16, Single, Double, X87, Quad };
enum class Access { Public, Protected, Private };

struct Member {
  std::string name;  ///< Empty for an anonymous struct or union.
  const Type* type = nullptr;
  uint64_t bit_offset = 0;  ///< From the start of the object.
  uint32_t bit_size = 0;    ///< Zero unless it is a bit-field.
  Access access = Access::Public;
  bool is_artificial = false;  ///< The pointer to the virtual table.
  /// A static member's value is `constant`, or else is in the variable "CLASS::NAME".
  bool is_static = false;
  std::optional<Bytes> constant;
};

struct BaseClass {
  const Type* type = nullptr;
  uint64_t offset = 0;  ///< In bytes. For a virtual base see `locate_virtual_base`.
  Access access = Access::Public;
  bool is_virtual = false;
  ByteView offset_expression;
};

struct Method {
  std::string name;
  std::string linkage_name;
  const Type* type = nullptr;  ///< Its parameters begin with `this`, unless it is static.
  Access access = Access::Public;
  bool is_static = false;
  bool is_artificial = false;
  bool is_virtual = false;
  std::optional<uint64_t> vtable_slot;
};

struct TemplateArgument {
  std::string name;
  const Type* type = nullptr;
  std::optional<int64_t> value;  ///< Set if the argument is a number and not a type.
};

struct NestedTypedef {
  std::string name;
  const Type* type = nullptr;  ///< What the name stands for.
  Access access = Access::Public;
};

struct Enumerator {
  std::string name;  ///< Without any scope.
  int64_t value = 0;
};

/// The inside of a struct, class, union or enum, in the order of declaration.
struct TypeBody {
  uint64_t size = 0;
  bool is_complete = true;  ///< False if the module only declares the type.
  /// False if the ABI passes and returns it through a hidden pointer whatever its size.
  bool is_passed_by_value = true;
  std::vector<BaseClass> bases;
  std::vector<Member> members;
  std::vector<Method> methods;
  std::vector<TemplateArgument> template_arguments;  ///< Packs are flattened.
  std::vector<NestedTypedef> typedefs;
  std::vector<Enumerator> enumerators;
};

/// What is known of a type without reading its body.
struct TypeHead {
  TypeKind kind = TypeKind::Error;
  /// With its scopes: "std::vector<int, std::allocator<int> >". Empty for anonymous types and
  /// for those spelled from their target, such as pointers.
  std::string name;
  uint64_t byte_size = 0;  ///< Of scalars, enums and pointers. `Type::size` knows all kinds.
  /// What is pointed to, repeated, renamed, qualified or returned, or an enum's underlying type.
  /// Never null for those kinds, and following it always comes to an end.
  const Type* target = nullptr;
  uint64_t alignment = 0;  ///< Zero unless the source gave a record or a typedef one.
  bool is_signed = false;  ///< Integers, characters and enums.
  FloatFormat float_format = FloatFormat::Single;
  std::optional<uint64_t> count;  ///< An array's length, if it is a known constant.
  bool is_vector = false;         ///< An array that is a SIMD value.
  bool is_scoped = false;         ///< `enum class`.
  /// Where a pointer or reference leads, if its type says. Otherwise it is flat.
  std::optional<AddressSpace> address_space;
  const Type* containing_class = nullptr;  ///< Of a member pointer.
  std::vector<const Type*> parameters;
  bool has_this = false;  ///< The first parameter is the object pointer.
  bool is_variadic = false;
};

/// A type of the debugged program. It never changes or moves, and is always held as
/// `const Type*`. Two units may each describe the same type, so unequal pointers prove nothing.
///
/// The body is read at first use. Corrupt input can make a struct contain itself, so whoever
/// walks members or bases must limit the depth.
class Type : public TypeHead {
 public:
  using BodyReader = std::function<TypeBody()>;

  Type(TypeHead head, BodyReader read_body);
  Type(const Type&) = delete;
  Type& operator=(const Type&) = delete;

  /// In bytes. Zero if unknown; one for void and functions, as in GNU C.
  uint64_t size() const;
  /// Empty except for records and enums.
  const TypeBody& body() const;
  /// Without the typedefs and qualifiers at its top.
  const Type* stripped() const;

  bool is_record() const {
    return kind == TypeKind::Struct || kind == TypeKind::Class || kind == TypeKind::Union;
  }
  bool is_reference() const {
    return kind == TypeKind::Reference || kind == TypeKind::RvalueReference;
  }
  bool is_qualifier() const {
    return kind == TypeKind::Const || kind == TypeKind::Volatile || kind == TypeKind::Restrict ||
           kind == TypeKind::Atomic;
  }

 private:
  mutable BodyReader read_body_;
  mutable TypeBody body_;
};

enum class Builtin {
  Void,
  Bool,
  Char,
  SignedChar,
  UnsignedChar,
  WideChar,
  Char16,
  Char32,
  Short,
  UnsignedShort,
  Int,
  UnsignedInt,
  Long,
  UnsignedLong,
  LongLong,
  UnsignedLongLong,
  Int128,
  UnsignedInt128,
  Half,
  BFloat16,
  Float,
  Double,
  LongDouble,
  NullPointer,
};

/// Lives as long as the process.
const Type* builtin_type(Builtin which);

/// Owns types. What they refer to must outlive their use. Asking twice for the same derived type
/// gives the same pointer.
class TypeArena {
 public:
  const Type* add(TypeHead head, TypeBody body = {});
  const Type* add_lazy(TypeHead head, Type::BodyReader read_body);

  const Type* pointer_to(const Type* target, std::optional<AddressSpace> space = {});
  const Type* array_of(const Type* element, uint64_t count);
  /// `kind` is a reference or a qualifier.
  const Type* derive(TypeKind kind, const Type* target);

 private:
  const Type* intern(TypeHead head, uint64_t detail);

  std::deque<Type> types_;
  std::map<std::tuple<TypeKind, const Type*, uint64_t>, const Type*> derived_;
};

}  // namespace wavestep::symbols
