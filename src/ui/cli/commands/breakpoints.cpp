#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/instructions.h"
#include "ui/cli/render/table.h"

namespace wavestep::cli {
namespace {

using engine::Breakpoint;
using engine::BreakpointOptions;
using engine::CodeLocation;
using Kind = BreakpointOptions::Kind;

struct CatchableEvent {
  Kind kind;
  const char* name;
  const char* function;  ///< From the Itanium C++ ABI.
};

constexpr CatchableEvent kEvents[] = {
    {Kind::CatchThrow, "throw", "__cxa_throw"},
    {Kind::CatchCatch, "catch", "__cxa_begin_catch"},
    {Kind::CatchRethrow, "rethrow", "__cxa_rethrow"},
};

bool is_catchpoint(const Breakpoint& breakpoint) {
  return breakpoint.kind != Kind::Stop && breakpoint.kind != Kind::Print;
}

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

BreakpointOptions parse_options(Shell& shell, std::string_view arguments) {
  BreakpointOptions options;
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
  if (arguments.size() > 1 && arguments[0] == '-' && std::isalpha(arguments[1]) != 0) {
    fail("Wavestep does not have GDB's explicit locations. Use FUNCTION or FILE:LINE.");
  }
  options.condition = condition;
  options.text = arguments;
  return options;
}

const Breakpoint& add(Shell& shell, engine::Resolver resolver, BreakpointOptions options) {
  const Breakpoint& added =
      shell.debugger().breakpoints().add(std::move(resolver), std::move(options));
  shell.memory().last_breakpoint = added.number;
  shell.debugger().store().set_variable("bpnum", added.number);
  return added;
}

void mention(const Breakpoint& breakpoint) {
  const std::string title = strfmt("{} {}",
                                   breakpoint.kind == Kind::Print ? "Dprintf"
                                   : breakpoint.is_temporary      ? "Temporary breakpoint"
                                                                  : "Breakpoint",
                                   breakpoint.number);
  if (breakpoint.locations.empty()) return say("{} ({}) pending.", title, breakpoint.text);
  const CodeLocation& first = breakpoint.locations.front();
  std::string text = strfmt("{} at {:#x}", title, first.address());
  if (breakpoint.locations.size() > 1) {
    text += strfmt(": {}. ({} locations)", breakpoint.text, breakpoint.locations.size());
  } else if (const auto& [file, line] = first.site.source; file != nullptr) {
    text += strfmt(": file {}, line {}.", printable(file->name), line);
  }
  say("{}", text);
}

void set_breakpoint(Shell& shell, BreakpointOptions options) {
  const engine::Program& program = shell.debugger().program();
  engine::Resolver resolver(location_argument(shell, options.text));
  if (resolver.resolve(program).empty() && !resolver.is_imported(program)) {
    const std::string& policy = shell.settings().pending_breakpoints;
    if (policy == "off") fail("{}", resolver.explain_absence(program));
    write_error(resolver.explain_absence(program));
    if (policy == "auto" &&
        !shell.ask("Make breakpoint pending on future shared library load?", false))
      return;
  }
  mention(add(shell, std::move(resolver), std::move(options)));
}

Command::Handler break_command(bool is_temporary) {
  return [=](Shell& shell, std::string_view arguments) {
    BreakpointOptions options = parse_options(shell, arguments);
    options.is_temporary = is_temporary;
    set_breakpoint(shell, std::move(options));
  };
}

Command::Handler catch_command(const CatchableEvent& event, bool is_temporary) {
  return [=](Shell& shell, std::string_view arguments) {
    BreakpointOptions options = parse_options(shell, arguments);
    if (!options.text.empty()) fail("Wavestep cannot choose exceptions by their type.");
    options.kind = event.kind;
    options.is_temporary = is_temporary;
    options.text = strfmt("exception {}", event.name);
    const Breakpoint& added = add(
        shell, engine::Resolver(engine::FunctionSpec{.name = event.function}), std::move(options));
    say("Catchpoint {} ({})", added.number, event.name);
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
    if (std::ranges::none_of(shell.debugger().breakpoints().get(number).locations, is_there))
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
  shell.debugger().breakpoints().set_condition(number, std::string(arguments));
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

std::string place_of(const CodeLocation& location) {
  const symbols::CodeSite& site = location.site;
  if (site.function != nullptr && site.source.file != nullptr) {
    return printable(strfmt("in {} at {}:{}", site.function->signature, site.source.file->name,
                            site.source.line));
  }
  return site.symbol != nullptr ? symbol_label(*site.symbol, site.address) : "";
}

std::string details_of(const Breakpoint& breakpoint) {
  std::string text;
  if (!breakpoint.condition.empty()) text += strfmt("\tstop only if {}\n", breakpoint.condition);
  if (breakpoint.thread) text += strfmt("\tstop only in thread {}\n", *breakpoint.thread);
  if (breakpoint.hit_count > 0) {
    text += strfmt("\t{} already hit {} time{}\n",
                   is_catchpoint(breakpoint) ? "catchpoint" : "breakpoint", breakpoint.hit_count,
                   breakpoint.hit_count == 1 ? "" : "s");
  }
  if (breakpoint.ignore_count > 0)
    text += strfmt("\tignore next {} hits\n", breakpoint.ignore_count);
  if (breakpoint.kind == Kind::Print)
    text += strfmt("        printf {}\n", breakpoint.print_arguments);
  for (const std::string& line : breakpoint.commands) text += strfmt("        {}\n", line);
  return text;
}

void add_rows(Table& table, const Breakpoint& breakpoint) {
  const auto address_of = [](const CodeLocation& location) {
    return strfmt("{:#018x}", location.address());
  };
  const auto& locations = breakpoint.locations;
  const auto add_main_row = [&](const char* type, std::string address, std::string what) {
    table.add({std::to_string(breakpoint.number), type, breakpoint.is_temporary ? "del" : "keep",
               breakpoint.is_enabled ? "y" : "n", std::move(address), std::move(what)},
              details_of(breakpoint));
  };
  const char* type = breakpoint.kind == Kind::Print ? "dprintf" : "breakpoint";
  if (is_catchpoint(breakpoint)) return add_main_row("catchpoint", "", breakpoint.text);
  if (locations.empty()) return add_main_row(type, "<PENDING>", breakpoint.text);
  if (locations.size() == 1)
    return add_main_row(type, address_of(locations[0]), place_of(locations[0]));
  add_main_row(type, "<MULTIPLE>", "");
  for (size_t index = 0; index < locations.size(); ++index) {
    table.add({strfmt("{}.{}", breakpoint.number, index + 1), "", "",
               breakpoint.is_enabled ? "y" : "y-", address_of(locations[index]),
               place_of(locations[index])});
  }
}

void info_breakpoints(Shell& shell, std::string_view arguments) {
  const IdList wanted = IdList::parse(shell, arguments);
  Table table({{"Num", 7}, {"Type", 14}, {"Disp"}, {"Enb"}, {"Address", 18}, {"What"}});
  for (const auto& [number, breakpoint] : shell.debugger().breakpoints().all()) {
    if (wanted.has(number)) add_rows(table, breakpoint);
  }
  if (!table.empty()) return table.print();
  if (wanted.empty()) return say("No breakpoints or watchpoints.");
  say("No breakpoint or watchpoint matching '{}'.", arguments);
}

}  // namespace

std::vector<Command> breakpoint_commands() {
  const char* const usage = "[LOCATION] [thread N] [if CONDITION]";
  std::vector<Command> rows = {
      {"break",
       break_command(false),
       usage,
       "Stop at a line, function or kernel.\nA location is LINE, FILE:LINE, FUNCTION, "
       "FILE:FUNCTION or *ADDRESS.\n"
       "On a wave the condition is tested for each active lane.",
       {"b", "br"},
       Completes::Location},
      {"tbreak",
       break_command(true),
       usage,
       "Set a breakpoint that is deleted when it is hit.",
       {"tb"},
       Completes::Location},
      {"dprintf",
       dprintf,
       "LOCATION,\"FORMAT\",VALUES...",
       "Print at a location, once for each active lane, without stopping.",
       {},
       Completes::Location},
      {"catch", {}, "EVENT [if CONDITION]", "Stop at an event."},
      {"tcatch", {}, "EVENT [if CONDITION]", "Stop at an event, once."},
      {"delete",
       delete_breakpoints,
       "[NUMBER...]",
       "Delete some breakpoints, or all.",
       {"d", "de", "del"}},
      {"clear",
       clear,
       "[LOCATION]",
       "Delete the breakpoints at a location.",
       {"cl"},
       Completes::Location},
      {"enable", enable_command(true), "[NUMBER...]", "Enable some breakpoints, or all.", {"en"}},
      {"disable",
       enable_command(false),
       "[NUMBER...]",
       "Disable some breakpoints, or all.",
       {"dis", "disa"}},
      {"condition",
       condition,
       "NUMBER [CONDITION]",
       "Change or remove a breakpoint's condition.",
       {},
       Completes::Expression},
      {"ignore", ignore, "NUMBER COUNT", "Pass a breakpoint's next COUNT hits. A wave is one hit."},
      {"commands", commands, "[NUMBER...]",
       "Give commands, up to \"end\", to run at each hit.\nIf the first is \"silent\", the stop is "
       "not announced."},
      {"info breakpoints", info_breakpoints, "[NUMBER...]", "List breakpoints.", {"b", "br"}},
  };
  for (const CatchableEvent& event : kEvents) {
    const std::string summary = strfmt("Stop at a C++ exception's {} on the host.", event.name);
    rows.push_back(
        {strfmt("catch {}", event.name), catch_command(event, false), "[if CONDITION]", summary});
    rows.push_back(
        {strfmt("tcatch {}", event.name), catch_command(event, true), "[if CONDITION]", summary});
  }
  return rows;
}

}  // namespace wavestep::cli
