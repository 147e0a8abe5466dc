#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/breakpoint_arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/breakpoints.h"

namespace wavestep::cli {
namespace {

using Kind = engine::BreakpointOptions::Kind;

void set_watchpoint(Shell& shell, std::string_view arguments, Kind kind) {
  engine::Debugger& debugger = shell.debugger();
  const bool by_location = take_flag(arguments, "-location") || take_flag(arguments, "-l");
  engine::BreakpointOptions options = parse_options(shell, arguments);
  if (options.text.empty()) fail("Argument required (expression to compute).");

  const engine::View view = debugger.view();
  engine::Watchpoint watch(debugger.surroundings(), view, options.text, by_location);
  options.kind = kind;
  options.is_by_stepping = watch.needs_every_step();
  if (by_location) options.text.insert(0, "-location ");
  const engine::Breakpoint& added =
      debugger.breakpoints().add(std::move(watch), std::move(options), view);
  remember(shell, added);
  say("{} {}: {}", kind_title(added), added.number, added.text);
  if (const std::optional<std::string> caveat = added.watch->caveat()) say("{}", *caveat);
}

void info_watchpoints(Shell& shell, std::string_view arguments) {
  const IdList wanted = IdList::parse(shell, arguments);
  Table table = breakpoint_table();
  for (const auto& [number, breakpoint] : shell.debugger().breakpoints().all()) {
    if (breakpoint.watch && wanted.has(number)) add_rows(table, breakpoint);
  }
  if (!table.empty()) return table.print();
  say("No watchpoint{}.", wanted.empty() ? "s" : strfmt(" matching '{}'", arguments));
}

Command row_for(const char* name, Kind kind, const char* summary, const char* alias) {
  return {name,
          [kind](Shell& shell, std::string_view text) { set_watchpoint(shell, text, kind); },
          "[-location] EXPRESSION [thread N] [if CONDITION]",
          strfmt("{}\nIt covers the host, kernels and copies alike. With -location it is about the "
                 "place\nthat the expression names now. On a wave the condition is tested for each "
                 "lane that\nmade the access.",
                 summary),
          strfmt("{0} total\n{0} -location out[7] if threadIdx.x != 7", name),
          {alias},
          Completes::Expression};
}

}  // namespace

std::vector<Command> watchpoint_commands() {
  return {
      row_for("watch", Kind::Watch, "Stop when the value of an expression changes.", "wa"),
      row_for("rwatch", Kind::ReadWatch, "Stop when an expression is read.", "rw"),
      row_for("awatch", Kind::AccessWatch, "Stop when an expression is read or written.", "aw"),
      {"info watchpoints", info_watchpoints, "[NUMBER...]", "List watchpoints.",
       "info watchpoints"},
  };
}

}  // namespace wavestep::cli
