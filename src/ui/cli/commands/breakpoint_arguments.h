#pragma once

#include "ui/cli/shell.h"

// What the commands that set breakpoints, catchpoints and watchpoints have in common.

namespace wavestep::cli {

/// "TEXT [thread N] [if CONDITION]"
engine::BreakpointOptions parse_options(Shell& shell, std::string_view arguments);

/// Makes it the breakpoint that `commands` and `$bpnum` mean.
void remember(Shell& shell, const engine::Breakpoint& added);

/// Whether to set a breakpoint although it has no location yet. May ask the user, or throw.
bool allows_pending(Shell& shell, engine::Resolver& resolver);

}  // namespace wavestep::cli
