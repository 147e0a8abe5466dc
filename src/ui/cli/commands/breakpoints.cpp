#include "ui/cli/render/breakpoints.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/breakpoint_arguments.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

using engine::Breakpoint;
using engine::BreakpointOptions;
using engine::CodeLocation;
using Kind = BreakpointOptions::Kind;

void set_breakpoint(Shell& shell, BreakpointOptions options) {
  engine::Resolver resolver(location_argument(shell, options.text));
  if (!allows_pending(shell, resolver)) return;
  engine::BreakpointTable& breakpoints = shell.debugger().breakpoints();
  const Breakpoint& added = breakpoints.add(std::move(resolver), std::move(options));
  remember(shell, added);
  mention(added);
}

Command::Handler break_command(bool is_temporary) {
  return [=](Shell& shell, std::string_view arguments) {
    const bool is_once_per_dispatch = take_flag(arguments, "-once-per-dispatch");
    BreakpointOptions options = parse_options(shell, arguments);
    options.is_temporary = is_temporary;
    options.is_once_per_dispatch = is_once_per_dispatch;
    set_breakpoint(shell, std::move(options));
  };
}

void dprintf(Shell& shell, std::string_view arguments) {
  const size_t format = arguments.find('"', arguments.find(','));
  if (format == std::string_view::npos) fail("Format string required");
  const std::string_view place = arguments.substr(0, arguments.rfind(',', format));
  set_breakpoint(shell, {.kind = Kind::Print,
                         .text = std::string(trim(place)),
                         .print_arguments = std::string(arguments.substr(format))});
}

/// Those named, or all.
std::vector<int> chosen(Shell& shell, std::string_view arguments) {
  take_flag(arguments, "breakpoints");
  if (arguments.find('.') != std::string_view::npos)
    fail("Wavestep cannot act on one location of a breakpoint.");
  std::vector<int> numbers = IdList::parse(shell, arguments).ids();
  const auto& all = shell.debugger().breakpoints().all();
  if (arguments.empty()) {
    for (const auto& [number, breakpoint] : all) numbers.push_back(number);
  }
  const auto unknown =
      std::ranges::find_if(numbers, [&](int number) { return !all.contains(number); });
  // A range may have gaps, but something has to be in it.
  if (unknown != numbers.end() &&
      (arguments.find('-') == std::string_view::npos ||
       std::ranges::none_of(numbers, [&](int number) { return all.contains(number); }))) {
    fail("No breakpoint number {}.", *unknown);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  std::erase_if(numbers, [&](int number) { return !all.contains(number); });
  return numbers;
}

void delete_breakpoints(Shell& shell, std::string_view arguments) {
  const std::vector<int> numbers = chosen(shell, arguments);
  if (arguments.empty() && !numbers.empty()) shell.confirm("Delete all breakpoints?");
  for (const int number : numbers) shell.debugger().breakpoints().remove(number);
}

Command::Handler enable_command(bool is_enabled) {
  return [=](Shell& shell, std::string_view arguments) {
    for (const int number : chosen(shell, arguments))
      shell.debugger().breakpoints().set_enabled(number, is_enabled);
  };
}

void clear(Shell& shell, std::string_view arguments) {
  const std::vector<CodeLocation> places = resolve_location(shell, arguments);
  const auto is_there = [&](const CodeLocation& location) {
    return std::ranges::any_of(places, [&](const CodeLocation& place) {
      return place.image == location.image && place.site.address == location.site.address;
    });
  };
  std::vector<std::string> deleted;
  for (const int number : chosen(shell, "")) {
    const Breakpoint& breakpoint = shell.debugger().breakpoints().get(number);
    if (breakpoint.is_catchpoint() || breakpoint.watch ||
        std::ranges::none_of(breakpoint.locations, is_there))
      continue;
    shell.debugger().breakpoints().remove(number);
    deleted.push_back(std::to_string(number));
  }
  if (deleted.empty()) fail("No breakpoint at {}.", arguments.empty() ? "this line" : arguments);
  say("Deleted breakpoint{} {}", deleted.size() > 1 ? "s" : "", join(deleted, " "));
}

Breakpoint& take_breakpoint(Shell& shell, std::string_view& arguments) {
  if (arguments.empty()) fail("Argument required (breakpoint number).");
  return shell.debugger().breakpoints().get(
      static_cast<int>(shell.evaluate_integer(take_word(arguments))));
}

void condition(Shell& shell, std::string_view arguments) {
  const int number = take_breakpoint(shell, arguments).number;
  shell.debugger().breakpoints().set_condition(number, std::string(arguments),
                                               shell.debugger().view());
  if (arguments.empty()) say("Breakpoint {} now unconditional.", number);
}

void ignore(Shell& shell, std::string_view arguments) {
  Breakpoint& breakpoint = take_breakpoint(shell, arguments);
  if (arguments.empty()) fail("Second argument (specified ignore-count) is missing.");
  breakpoint.ignore_count = std::max<int64_t>(shell.evaluate_integer(arguments), 0);
  if (breakpoint.ignore_count == 0)
    return say("Will stop next time breakpoint {} is reached.", breakpoint.number);
  say("Will ignore next {} of breakpoint {}.",
      breakpoint.ignore_count == 1 ? "crossing" : strfmt("{} crossings", breakpoint.ignore_count),
      breakpoint.number);
}

void commands(Shell& shell, std::string_view arguments) {
  if (arguments.empty() && shell.memory().last_breakpoint == 0) fail("No breakpoints specified.");
  const std::string list =
      arguments.empty() ? std::to_string(shell.memory().last_breakpoint) : std::string(arguments);
  const std::vector<int> numbers = chosen(shell, list);
  if (shell.is_interactive()) {
    say("Type commands for breakpoint(s) {}, one per line.\nEnd with a line saying just \"end\".",
        list);
  }
  const Shell::Lines body = shell.read_body();
  for (const int number : numbers) shell.debugger().breakpoints().get(number).commands = body;
}

void info_breakpoints(Shell& shell, std::string_view arguments) {
  const IdList wanted = IdList::parse(shell, arguments);
  Table table = breakpoint_table();
  for (const auto& [number, breakpoint] : shell.debugger().breakpoints().all()) {
    if (wanted.has(number)) add_rows(table, breakpoint);
  }
  if (!table.empty()) return table.print();
  if (wanted.empty()) return say("No breakpoints or watchpoints.");
  say("No breakpoint or watchpoint matching '{}'.", arguments);
}

}  // namespace

std::vector<Command> breakpoint_commands() {
  const char* const usage = "[-once-per-dispatch] [LOCATION] [thread N] [if CONDITION]";
  return {
      {"break",
       break_command(false),
       usage,
       "Stop at a line, function or kernel.\nA location is LINE, FILE:LINE, FUNCTION, "
       "FILE:FUNCTION or *ADDRESS.\n"
       "On a wave the condition is tested for each active lane.\n"
       "With -once-per-dispatch, only the first wave of each dispatch stops.",
       "break scale\nbreak saxpy.hip:14 if blockIdx.x == 3 && threadIdx.x == 5",
       {"b", "br"},
       Completes::Location},
      {"tbreak",
       break_command(true),
       usage,
       "Set a breakpoint that is deleted when it is hit.",
       "tbreak saxpy.hip:14",
       {"tb"},
       Completes::Location},
      {"dprintf",
       dprintf,
       "LOCATION,\"FORMAT\",VALUES...",
       "Print at a location, once for each active lane, without stopping.",
       "dprintf saxpy.hip:14,\"i = %d\\n\", i",
       {},
       Completes::Location},
      {"delete",
       delete_breakpoints,
       "[NUMBER...]",
       "Delete some breakpoints, or all.",
       "delete 2 4-6",
       {"d", "de", "del"}},
      {"clear",
       clear,
       "[LOCATION]",
       "Delete the breakpoints at a location.",
       "clear saxpy.hip:14",
       {"cl"},
       Completes::Location},
      {"enable",
       enable_command(true),
       "[NUMBER...]",
       "Enable some breakpoints, or all.",
       "enable 2",
       {"en"}},
      {"disable",
       enable_command(false),
       "[NUMBER...]",
       "Disable some breakpoints, or all.",
       "disable 2 3",
       {"dis", "disa"}},
      {"condition",
       condition,
       "NUMBER [CONDITION]",
       "Change or remove a breakpoint's condition.",
       "condition 2 threadIdx.x == 0",
       {},
       Completes::Expression},
      {"ignore", ignore, "NUMBER COUNT", "Pass a breakpoint's next COUNT hits. A wave is one hit.",
       "ignore 2 10"},
      {"commands", commands, "[NUMBER...]",
       "Give commands, up to \"end\", to run at each hit.\nIf the first is \"silent\", the stop is "
       "not announced.",
       "commands 2\n  print i\n  continue\nend"},
      {"info breakpoints",
       info_breakpoints,
       "[NUMBER...]",
       "List breakpoints, catchpoints and watchpoints.",
       "info breakpoints 2",
       {"b", "br"}},
  };
}

}  // namespace wavestep::cli
