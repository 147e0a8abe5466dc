#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ui/mi/interpreter.h"

// Each file in this folder has the handlers and the table rows of one family of commands.

namespace wavestep::mi {

struct Command {
  /// Gives the results of `^done`.
  using Handler = std::function<Tuple(Interpreter&, Request&)>;

  std::string_view name;  ///< Without the dash.
  Handler run;
  bool selects = false;  ///< `--thread` and its kin outlast it.
};

/// Null if there is none.
const Command* find_command(std::string_view name);

std::vector<Command> breakpoint_commands();
std::vector<Command> execution_commands();
std::vector<Command> target_commands();
std::vector<Command> stack_commands();
std::vector<Command> thread_commands();
std::vector<Command> gpu_commands();
std::vector<Command> variable_commands();
std::vector<Command> data_commands();
std::vector<Command> disassembly_commands();
std::vector<Command> symbol_commands();
std::vector<Command> setting_commands();

/// The results of `=cmd-param-changed`, if a console line that has run is a `set` command.
std::optional<Tuple> changed_setting(cli::Shell& shell, std::string_view line);

}  // namespace wavestep::mi
