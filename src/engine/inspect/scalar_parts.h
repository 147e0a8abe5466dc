#pragma once

#include <optional>
#include <vector>

#include "symbols/type.h"

namespace wavestep::engine {

struct ScalarPart {
  const symbols::Type* type = nullptr;  ///< Stripped. A SIMD vector counts as one scalar.
  uint64_t offset = 0;
  uint64_t size = 0;
  bool shares_storage = false;  ///< A bit-field, or part of a union.
};

/// A type taken apart, in the order of declaration, as calling conventions see it. Nothing if it is
/// never passed in registers, or has more than `limit` parts.
std::optional<std::vector<ScalarPart>> scalar_parts(const symbols::Type* type, size_t limit);

}  // namespace wavestep::engine
