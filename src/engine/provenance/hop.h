#pragma once

#include <optional>
#include <string>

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

}  // namespace wavestep::engine
