#pragma once

#include <algorithm>

#include "support/address.h"

namespace wavestep {

/// Empty if they have nothing in common, and then of no meaningful size.
inline AddressRange intersection(AddressRange one, AddressRange other) {
  return {std::max(one.begin, other.begin), std::min(one.end, other.end)};
}

}  // namespace wavestep
