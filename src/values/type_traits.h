#pragma once

#include <cstdint>
#include <optional>

#include "values/floating.h"
#include "values/value.h"

// Questions about types. All look through typedefs and qualifiers.

namespace wavestep::values {

/// How deep a walk over members and bases goes. Only corrupt types are deeper.
inline constexpr unsigned kMaxTypeDepth = 64;

inline TypeKind kind_of(const Type* type) { return type->stripped()->kind; }

/// `Type::size`, which also knows std::string where clang has only declared it.
uint64_t size_of(const Type* type);
uint64_t alignment_of(const Type* type);

/// Set for floating-point types, and for HIP's structs that stand for one, such as `__half`.
std::optional<FloatFormat> float_format_of(const Type* type);

bool is_integral(const Type* type);  ///< Bool, characters and enums too.
bool is_arithmetic(const Type* type);
bool is_pointer(const Type* type);
/// Arithmetic, a pointer or a pointer to a member: what `Number` can hold.
bool is_scalar(const Type* type);
/// A struct, class or union that does not stand for a number.
bool is_record(const Type* type);
/// One whose arrays print as strings.
bool is_character(const Type* type);
bool is_const(const Type* type);
/// A symbol without debug information.
bool is_untyped(const Type* type);

/// "struct", "class", "union", "enum" or nothing.
std::string_view keyword_of(const Type* type);

/// Whether two descriptions are of one type, but for qualifiers.
bool is_same_type(const Type* first, const Type* second);

struct VectorShape {
  const Type* element;
  uint64_t count;
};

/// Set for SIMD values and for HIP's `float4`, `__half2` and their kin.
std::optional<VectorShape> vector_shape_of(const Type* type);

}  // namespace wavestep::values
