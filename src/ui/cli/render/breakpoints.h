#pragma once

#include <string_view>

#include "engine/breakpoints/breakpoint.h"
#include "ui/cli/render/table.h"

namespace wavestep::cli {

/// "Temporary breakpoint", "Hardware watchpoint" and so on.
std::string_view kind_title(const engine::BreakpointOptions& options);

/// "breakpoint", "hw watchpoint" and so on.
std::string_view kind_type(const engine::BreakpointOptions& options);

/// Says that a breakpoint has been set, and where.
void mention(const engine::Breakpoint& breakpoint);

/// For `info breakpoints`.
Table breakpoint_table();
void add_rows(Table& table, const engine::Breakpoint& breakpoint);

}  // namespace wavestep::cli
