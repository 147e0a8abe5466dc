#pragma once

#include <cstdint>
#include <string>

#include "support/format.h"

namespace wavestep {

/// "1 byte", "4 bytes"
inline std::string count_bytes(uint64_t count) {
  return strfmt("{} byte{}", count, count == 1 ? "" : "s");
}

}  // namespace wavestep
