#pragma once

#include <string>

#include "support/bytes.h"
#include "symbols/type.h"

namespace wavestep::values {

using symbols::FloatFormat;

/// Exact for every format but Quad, which is rounded to 64 significant bits.
long double decode_float(ByteView bytes, FloatFormat format);

/// Rounds to nearest, ties to even, and fills the front of `bytes`.
void encode_float(long double number, FloatFormat format, ByteSpan bytes);

/// With enough digits to tell it from its neighbours. A NaN shows its sign and payload.
std::string float_to_string(ByteView bytes, FloatFormat format);

}  // namespace wavestep::values
