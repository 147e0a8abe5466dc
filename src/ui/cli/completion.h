#pragma once

#include "ui/cli/shell.h"
#include "ui/cli/terminal/line_editor.h"

namespace wavestep::cli {

/// What the last word of `line` could become: a command, a symbol, a member or a file. Sorted.
Completion complete(Shell& shell, std::string_view line);

}  // namespace wavestep::cli
