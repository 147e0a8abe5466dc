#pragma once

#include <string>
#include <string_view>

#include "support/bytes.h"

namespace wavestep::dap {

std::string to_base64(ByteView bytes);
/// Throws `Error`.
Bytes from_base64(std::string_view text);

}  // namespace wavestep::dap
