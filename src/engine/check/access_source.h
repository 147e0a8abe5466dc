#pragma once

#include <span>

#include "engine/launches/places.h"
#include "findings/order_facts.h"

namespace wavestep::engine {

/// Atomic loads and stores are often the same instructions as plain ones. This tells them by the
/// names of the libraries' functions that they are in, or by the builtin on their line.
findings::AccessSource source_of_access(std::span<const Place> places);

}  // namespace wavestep::engine
