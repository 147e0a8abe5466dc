#pragma once

#include <functional>
#include <optional>

#include "engine/process/process.h"
#include "engine/provenance/hop.h"
#include "findings/value_facts.h"
#include "target/recording.h"

namespace wavestep::engine {

/// Follows a value back from the moment that the GPU shows, and gives each hop as it is found.
/// `owner` is the wave whose registers, private memory or shared memory has it, if any does.
void find_origin(Process& process, target::Recording& recording, findings::ValueQuestion question,
                 const std::optional<target::Wave>& owner,
                 const std::function<void(const Hop&)>& found);

}  // namespace wavestep::engine
