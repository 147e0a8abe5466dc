#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/inspect/view.h"

namespace wavestep::engine {

/// Numbers that lie side by side in the program, to be drawn.
struct Buffer {
  struct Summary {
    std::optional<double> least;  ///< Of the finite numbers, if there are any.
    std::optional<double> greatest;
    uint64_t nans = 0;
    uint64_t infinities = 0;
    std::optional<uint64_t> first_nan;  ///< An index.
  };

  std::vector<double> numbers;
  uint64_t total = 0;  ///< How many the program has, which is more if the limit was reached.
  uint64_t width = 0;  ///< The length of a row, if the type has rows.
  const symbols::Type* element = nullptr;

  Summary summary() const;
};

/// The first `limit` numbers of an array of any rank, a vector of the library, or `*p@n`. A bare
/// pointer stands for the rest of the HIP allocation or device variable that it points into. Each
/// part of a `float4` or its kin is a number. Throws if any cannot be read.
Buffer read_buffer(std::string_view expression, const Surroundings& surroundings, const View& view,
                   uint64_t limit);

}  // namespace wavestep::engine
