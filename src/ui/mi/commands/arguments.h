#pragma once

#include <optional>
#include <string>

#include "symbols/type.h"
#include "ui/mi/request.h"

// Forms of argument that several families take.

namespace wavestep::mi {

enum class Values { None, All, Simple };

/// `--all-values` or 1, and their kin, if the next argument is one of them.
std::optional<Values> take_values(Request& request);
/// As above, but it has to be there.
Values require_values(Request& request);
/// Whether the value of something of this type is to be given.
bool includes(Values values, const symbols::Type* type);

/// `--source`, `--function` and `--line`, in the console's form. Empty if there are none.
std::string take_explicit_location(Request& request);
/// A location in any of MI's forms, in the console's. Empty if there is none.
std::string take_location(Request& request);

}  // namespace wavestep::mi
