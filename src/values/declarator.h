#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "values/value.h"

namespace wavestep::values {

/// Writes declarations in C's inside-out syntax: `int (*name[3])(char)`.
class Declarator {
 public:
  /// Spells a type that is not made from another: a built-in, a struct, a typedef.
  using Speller = std::function<std::string(const Type*)>;

  /// `innermost` spells the type that the declaration begins with, and `other` parameters and the
  /// classes of member pointers. With `opens_typedefs`, `innermost` is never given a typedef.
  Declarator(Speller innermost, Speller other, bool opens_typedefs = false)
      : innermost_(std::move(innermost)),
        other_(std::move(other)),
        opens_typedefs_(opens_typedefs) {}

  std::string declare(const Type* type, std::string_view name = {}) const;
  /// "(int, char)", without the first `skipped`.
  std::string parameters(const Type* function, size_t skipped = 0) const;

 private:
  std::string declare(const Type* type, std::string_view name, unsigned& budget) const;
  std::string parameters(const Type* function, size_t skipped, unsigned& budget) const;

  Speller innermost_;
  Speller other_;
  bool opens_typedefs_;
};

/// Its name, or "struct {...}" if it has none.
std::string plain_name(const Type* type);

}  // namespace wavestep::values
