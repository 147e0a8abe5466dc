#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/breakpoints/resolver.h"
#include "support/lane_mask.h"
#include "values/expression.h"

namespace wavestep::engine {

/// What the user asks for, apart from the place.
struct BreakpointOptions {
  enum class Kind { Stop, Print, CatchThrow, CatchCatch, CatchRethrow };

  Kind kind = Kind::Stop;
  std::string text;  ///< The place as it was typed.
  bool is_temporary = false;
  std::string condition;
  std::optional<int> thread;
  std::string print_arguments;  ///< For `Kind::Print`: as for `printf`.
};

struct BreakpointLocation : CodeLocation {
  /// Parsed at the first hit. Each location has its own, because types differ between them.
  std::optional<values::Expression> condition;
};

struct Breakpoint : BreakpointOptions {
  int number = 0;
  Resolver resolver;
  std::vector<BreakpointLocation> locations;  ///< Empty while it is pending.
  bool is_enabled = true;
  /// Both count waves, not lanes.
  uint64_t hit_count = 0;
  uint64_t ignore_count = 0;
  std::vector<std::string> commands;
};

/// A thread is at a breakpoint whose condition holds.
struct BreakpointHit {
  int number = 0;
  LaneMask lanes = 0;
  std::string condition;  ///< The one that was tested.
  std::string error;      ///< Why it could not be, which also stops the program.
  const symbols::Function* function = nullptr;

  // Filled in when the hit is reported, since a temporary breakpoint is gone after that.
  BreakpointOptions::Kind kind = BreakpointOptions::Kind::Stop;
  bool is_temporary = false;
  std::vector<std::string> commands;
};

}  // namespace wavestep::engine
