#include "ui/cli/commands/breakpoint_arguments.h"

#include "support/text.h"

namespace wavestep::cli {
namespace {

/// Cuts "KEYWORD REST" off the end of `text`, and gives REST.
std::optional<std::string_view> take_clause(std::string_view& text, std::string_view keyword) {
  for (size_t at = 0; (at = text.find(keyword, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = text.substr(at + keyword.size());
    const bool is_word = (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t') &&
                         (rest.empty() || rest.find_first_of(" \t(") == 0);
    if (!is_word || std::ranges::count(text.substr(0, at), '\'') % 2 != 0) continue;
    text = trim(text.substr(0, at));
    if (trim(rest).empty()) fail("Argument required after \"{}\".", keyword);
    return trim(rest);
  }
  return std::nullopt;
}

}  // namespace

engine::BreakpointOptions parse_options(Shell& shell, std::string_view arguments) {
  engine::BreakpointOptions options;
  std::string_view condition = take_clause(arguments, "if").value_or("");
  std::optional<std::string_view> thread = take_clause(arguments, "thread");
  // `thread N` may also come last, but `thread` may be a variable there.
  if (const size_t at = condition.rfind(" thread ");
      !thread && at != std::string_view::npos &&
      parse_decimal<int>(trim(condition.substr(at + 8)))) {
    thread = trim(condition.substr(at + 8));
    condition = trim(condition.substr(0, at));
  }
  if (thread) {
    const int number = static_cast<int>(shell.evaluate_integer(*thread));
    shell.debugger().process().refresh_threads();
    if (shell.debugger().process().threads().find(number) == nullptr)
      fail("Unknown thread {}.", number);
    options.thread = number;
  }
  options.condition = condition;
  options.text = arguments;
  return options;
}

void remember(Shell& shell, const engine::Breakpoint& added) {
  shell.memory().last_breakpoint = added.number;
  shell.debugger().store().set_variable("bpnum", added.number);
}

bool allows_pending(Shell& shell, engine::Resolver& resolver) {
  const engine::Program& program = shell.debugger().program();
  if (!resolver.resolve(program).empty() || resolver.is_imported(program)) return true;
  const std::string& policy = shell.settings().pending_breakpoints;
  if (policy == "off") fail("{}", resolver.explain_absence(program));
  // Nothing that a script goes on to start can be known yet.
  if (shell.debugger().is_script() && !shell.debugger().is_running()) return true;
  write_error(resolver.explain_absence(program));
  return policy == "on" ||
         shell.ask("Make breakpoint pending on future shared library load?", false);
}

}  // namespace wavestep::cli
