#pragma once

#include <optional>
#include <string>

#include "engine/debugger.h"
#include "main/gpu_options.h"

namespace wavestep {

struct ChosenBackends {
  engine::Backends backends;
  std::string announcement;  ///< Which GPU that is, in a sentence or two.
};

/// The host and GPU back ends that the flags ask for, or else those that suit the machine and the
/// program. Throws if what the flags ask for cannot be had.
ChosenBackends choose_backends(const GpuOptions& gpu, const std::optional<std::string>& program);

}  // namespace wavestep
