#include "ui/mi/commands/commands.h"

#include <map>

namespace wavestep::mi {

const Command* find_command(std::string_view name) {
  static const std::map<std::string_view, Command> kTable = [] {
    std::map<std::string_view, Command> table;
    for (const auto family :
         {breakpoint_commands, execution_commands, target_commands, stack_commands, thread_commands,
          gpu_commands, variable_commands, data_commands, disassembly_commands, symbol_commands,
          setting_commands}) {
      for (const Command& command : family()) table.emplace(command.name, command);
    }
    return table;
  }();
  const auto found = kTable.find(name);
  return found != kTable.end() ? &found->second : nullptr;
}

}  // namespace wavestep::mi
