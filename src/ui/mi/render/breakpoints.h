#pragma once

#include "ui/cli/shell.h"
#include "ui/mi/dialect.h"
#include "ui/mi/record.h"

namespace wavestep::mi {

/// `bkpt={...}`, and in version 2 the locations that follow it.
Tuple describe_breakpoint(cli::Shell& shell, const engine::Breakpoint& breakpoint,
                          const Dialect& dialect);

/// `wpt={number,exp}`, under the name that its kind has.
Tuple mention_watchpoint(int number, const engine::BreakpointOptions& options);

}  // namespace wavestep::mi
