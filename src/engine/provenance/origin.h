#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/process/process.h"
#include "findings/value_facts.h"
#include "target/recording.h"

namespace wavestep::engine {

/// One place through which a value has come.
struct Hop {
  std::string text;  ///< "stored by scale at k.hip:7, block (0,0,0) thread (3,0,0)"
  std::string kind;  ///< Its beginning, which hops that a loop repeats have in common.
  /// Just before it happened. Nothing for what the recording does not have.
  std::optional<target::Moment> moment;
  std::optional<target::Wave> wave;
  unsigned lane = 0;
};

/// Follows a value back from the moment that the GPU shows, and gives each hop as it is found.
/// `owner` is the wave whose registers, private memory or shared memory has it, if any does.
void find_origin(Process& process, target::Recording& recording, findings::ValueQuestion question,
                 const std::optional<target::Wave>& owner,
                 const std::function<void(const Hop&)>& found);

}  // namespace wavestep::engine
