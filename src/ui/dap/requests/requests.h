#pragma once

#include <string_view>
#include <vector>

#include "ui/dap/session.h"

// Each file in this folder has one family of requests.

namespace wavestep::dap {

struct Handler {
  std::string_view command;
  /// Gives the response's body, or null. Throws `Error` to refuse.
  Json (*run)(Session&, const Arguments&) = nullptr;
  /// The user asked for it, and so is to be shown its failure.
  bool is_deliberate = false;
  /// It can run the program, and has to be interrupted if that goes on for ever.
  bool may_block = false;
};

/// The most frames, variables or instructions in one response.
inline constexpr int kMostItems = 10000;

std::vector<Handler> lifecycle_requests();
std::vector<Handler> breakpoint_requests();
std::vector<Handler> execution_requests();
std::vector<Handler> thread_requests();
std::vector<Handler> variable_requests();
std::vector<Handler> console_requests();
std::vector<Handler> memory_requests();
std::vector<Handler> gpu_requests();

/// For the capabilities.
Json exception_filters();
Json breakpoint_modes();
/// Turns checks on or off as the configuration and the exception filter say.
void apply_checks(Session& session);

}  // namespace wavestep::dap
