#pragma once

#include <string>

#include "values/print.h"
#include "values/program.h"

namespace wavestep::values {

/// A value that has no parts, from its bytes, in the format that `options` ask for or else its own.
std::string format_scalar(Program& program, const Type* type, ByteView bytes,
                          const PrintOptions& options);

/// "0x4010 <counter>", less what `options` turn off.
std::string format_pointer(Context& context, Address address, const PrintOptions& options);

}  // namespace wavestep::values
