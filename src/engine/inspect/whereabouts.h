#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/control/run_control.h"
#include "engine/inspect/surroundings.h"

// Where thousands of waves are, and the lanes of one.

namespace wavestep::engine {

/// The waves of one dispatch that are at one of the user's lines, in one state.
struct WaveGroup {
  enum class State { Stopped, Running, AtBarrier };

  State state{};
  std::string function;
  symbols::SourceLine source;  ///< Without a file if there is no line, and then `pc` tells.
  uint64_t pc = 0;
  std::vector<KnownThread> waves;  ///< In order of their numbers. Never empty.

  /// "scale at k.hip:7", or "0x7f10 in scale".
  std::string place() const;
};

/// "stopped", "running" or "at barrier".
std::string_view name_of(WaveGroup::State state);

/// In the order of their first waves. `check_interrupt` is called often, and may throw.
std::vector<WaveGroup> group_waves(const Surroundings& surroundings, const RunControl& control,
                                   const std::function<void()>& check_interrupt);

struct LaneStates {
  /// The wave is halted.
  LaneStates(Process& process, const Thread& wave);

  LaneMask all;
  LaneMask used;  ///< Those that have a work-item.
  LaneMask active;
};

}  // namespace wavestep::engine
