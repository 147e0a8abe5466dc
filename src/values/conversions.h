#pragma once

#include "values/program.h"

namespace wavestep::values {

enum class CastKind { CStyle, Static, Dynamic, Reinterpret };

Value cast(Program& program, const Value& value, const Type* type,
           CastKind kind = CastKind::CStyle);

/// For an assignment or an argument: the result has exactly `type`. Unlike a cast, this moves a
/// pointer into the address space of `type`, and never reinterprets an object.
Value convert(Program& program, const Value& value, const Type* type);

/// A pointer's value as a flat address.
uint64_t flat_address(Program& program, const Value& pointer);

}  // namespace wavestep::values
