#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "values/value.h"

namespace wavestep::values {

/// A field of a status register.
struct Flag {
  const char* name;
  unsigned first_bit;
  unsigned bits = 1;
};

/// Makes the types that no debug information describes. Asking twice gives the same type.
class TypeFactory : public symbols::TypeArena {
 public:
  /// `int8_t` to `uint128_t`. Those of one byte print as numbers and not as characters.
  const Type* sized_integer(unsigned bytes, bool is_signed);
  /// A SIMD value, such as a vector register.
  const Type* vector_of(const Type* element, uint64_t count);
  /// An integer that prints as `[ ZF IF ]`.
  const Type* flags(std::string_view name, unsigned bytes, std::span<const Flag> fields);
  const Type* union_of(std::string_view name,
                       const std::vector<std::pair<std::string, const Type*>>& members);
  const Type* function(const Type* result, std::vector<const Type*> parameters,
                       bool is_variadic = false);
  const Type* member_pointer(const Type* record, const Type* member);

  const Type* data_pointer();  ///< void *
  const Type* code_pointer();  ///< void (*)(void)

  /// For symbols without debug information. They are usable only under a cast or `&`.
  const Type* untyped_function();
  const Type* untyped_data();

  /// A `struct __gdb_hip_builtin_vec`, which is the type of `threadIdx` and its kin.
  const Type* hip_builtin_vec();
  Value hip_builtin_vec(uint32_t x, uint32_t y, uint32_t z);
  /// An array of char, with a terminator.
  Value string(std::string_view text);

 private:
  const Type* intern(symbols::TypeHead head, symbols::TypeBody body = {});

  using Key = std::tuple<TypeKind, std::string, std::vector<const Type*>, uint64_t>;
  std::map<Key, const Type*> made_;
  const Type* hip_builtin_vec_ = nullptr;
};

}  // namespace wavestep::values
