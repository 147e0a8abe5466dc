#pragma once

#include <optional>

#include "target/dbgapi/halted_wave.h"

namespace wavestep::target::dbgapi {

struct Exception {
  WaveStop stop;
  abi::Exception for_runtime{};  ///< What the runtime would have been told without a debugger.
};

/// The gravest exception among the reasons for which a wave has stopped, if there is one.
std::optional<Exception> exception_of(const HaltedWave& wave, abi::WaveStopReason reasons,
                                      bool is_precise);

}  // namespace wavestep::target::dbgapi
