#include "ui/mi/render/breakpoints.h"

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/breakpoint_arguments.h"
#include "ui/mi/commands/arguments.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/temporary_focus.h"

namespace wavestep::mi {
namespace {

using engine::Breakpoint;
using Kind = Breakpoint::Kind;

Breakpoint& take_breakpoint(Interpreter& mi, Request& request) {
  const int64_t number = request.take_number("a breakpoint");
  if (!std::in_range<int>(number)) fail("No breakpoint number {}.", number);
  return mi.debugger().breakpoints().get(static_cast<int>(number));
}

const Breakpoint& newest(Interpreter& mi) {
  return mi.debugger().breakpoints().get(mi.shell().memory().last_breakpoint);
}

/// What `-break-insert` and `-dprintf-insert` have in common.
struct Insertion {
  Insertion(Interpreter& mi, Request& request)
      : may_be_pending(request.take_flag("-f")),
        is_disabled(request.take_flag("-d")),
        ignore_count(request.take_number_option("-i").value_or(0)) {
    if (request.take_flag("-a")) request.reject("Wavestep has no tracepoints.");
    // A breakpoint that asks for a debug register stops at the same place without one.
    request.take_flag("-h");
    request.take_flag("--force-condition");
    request.take_option("-g");
    options.is_temporary = request.take_flag("-t");
    options.is_once_per_dispatch = request.take_flag("--once-per-dispatch");
    options.condition = request.take_option("-c").value_or("");
    if (const std::optional<int64_t> thread = request.take_number_option("-p")) {
      options.thread = thread_numbered(mi.debugger(), *thread).number;
    }
  }

  Tuple insert(Interpreter& mi) const {
    const engine::Program& program = mi.debugger().program();
    engine::Resolver resolver(cli::location_argument(mi.shell(), options.text));
    if (resolver.resolve(program).empty() && !resolver.is_imported(program)) {
      if (!may_be_pending) fail("{}", resolver.explain_absence(program));
      cli::write_error(resolver.explain_absence(program));
    }
    engine::BreakpointTable& table = mi.debugger().breakpoints();
    Breakpoint& added = table.get(table.add(std::move(resolver), options).number);
    cli::remember(mi.shell(), added);
    added.ignore_count = std::max<int64_t>(ignore_count, 0);
    if (is_disabled) table.set_enabled(added.number, false);
    return describe_breakpoint(mi.shell(), added, mi.dialect());
  }

  bool may_be_pending;
  bool is_disabled;
  int64_t ignore_count;
  engine::BreakpointOptions options;
};

Tuple break_insert(Interpreter& mi, Request& request) {
  Insertion insertion(mi, request);
  insertion.options.text = take_location(request);
  return insertion.insert(mi);
}

Tuple dprintf_insert(Interpreter& mi, Request& request) {
  Insertion insertion(mi, request);
  const std::string place = take_explicit_location(request);
  insertion.options.kind = Kind::Print;
  insertion.options.text = place.empty() ? request.take("a location") : place;
  insertion.options.print_arguments = c_string(request.take("a format"));
  for (const std::string& value : request.take_all())
    insertion.options.print_arguments += ',' + value;
  return insertion.insert(mi);
}

Tuple break_watch(Interpreter& mi, Request& request) {
  const char* command = request.take_flag("-r")   ? "rwatch"
                        : request.take_flag("-a") ? "awatch"
                                                  : "watch";
  mi.run_quietly(strfmt("{} {}", command, request.take_rest()));
  return mention_watchpoint(newest(mi).number, newest(mi));
}

Command::Handler catch_command(const char* event) {
  return [=](Interpreter& mi, Request& request) {
    const bool is_temporary = request.take_flag("-t");
    const std::optional<std::string> condition = request.take_option("-c");
    const std::string subject = request.take_option("-r").value_or("");
    const int before = mi.shell().memory().last_breakpoint;
    mi.run_quietly(strfmt("{} {} {}{}{}", is_temporary ? "tcatch" : "catch", event, subject,
                          request.take_rest(), condition ? " if " + *condition : ""));
    if (mi.shell().memory().last_breakpoint == before) request.reject("There is no such kernel.");
    return describe_breakpoint(mi.shell(), newest(mi), mi.dialect());
  };
}

/// For those that take a list of breakpoints, as the console's do.
Command::Handler list_command(const char* console) {
  return [=](Interpreter& mi, Request& request) {
    mi.run_quietly(strfmt("{} {}", console, join(request.take_all(), " ")));
    return Tuple();
  };
}

Tuple break_condition(Interpreter& mi, Request& request) {
  request.take_flag("--force");
  const int number = take_breakpoint(mi, request).number;
  mi.debugger().breakpoints().set_condition(number, request.take_rest(), mi.debugger().view());
  return {};
}

Tuple break_after(Interpreter& mi, Request& request) {
  Breakpoint& breakpoint = take_breakpoint(mi, request);
  breakpoint.ignore_count = std::max<int64_t>(request.take_number("a count"), 0);
  return {};
}

Tuple break_commands(Interpreter& mi, Request& request) {
  Breakpoint& breakpoint = take_breakpoint(mi, request);
  breakpoint.commands = request.take_all();
  return {};
}

Tuple break_list(Interpreter& mi, Request& request) {
  struct Column {
    int width;
    const char* name;
    const char* title;
  };
  constexpr Column kColumns[] = {{7, "number", "Num"},    {14, "type", "Type"},
                                 {4, "disp", "Disp"},     {3, "enabled", "Enb"},
                                 {18, "addr", "Address"}, {40, "what", "What"}};
  List header;
  for (const Column& column : kColumns) {
    header.add(Tuple{{"width", column.width},
                     {"alignment", &column == std::end(kColumns) - 1 ? 2 : -1},
                     {"col_name", column.name},
                     {"colhdr", column.title}});
  }
  const cli::IdList wanted = cli::IdList::parse(mi.shell(), join(request.take_all(), " "));
  List body;
  size_t rows = 0;
  for (const auto& [number, breakpoint] : mi.debugger().breakpoints().all()) {
    if (!wanted.has(number)) continue;
    body.append(describe_breakpoint(mi.shell(), breakpoint, mi.dialect()));
    ++rows;
  }
  return {
      {"BreakpointTable",
       Tuple{
           {"nr_rows", rows}, {"nr_cols", std::size(kColumns)}, {"hdr", header}, {"body", body}}}};
}

}  // namespace

std::vector<Command> breakpoint_commands() {
  std::vector<Command> rows = {
      {"break-insert", break_insert},
      {"dprintf-insert", dprintf_insert},
      {"break-watch", break_watch},
      {"break-delete", list_command("delete")},
      {"break-enable", list_command("enable")},
      {"break-disable", list_command("disable")},
      {"break-condition", break_condition},
      {"break-after", break_after},
      {"break-commands", break_commands},
      {"break-list", break_list},
      {"break-info", break_list},
      {"catch-throw", catch_command("throw")},
      {"catch-catch", catch_command("catch")},
      {"catch-rethrow", catch_command("rethrow")},
      {"catch-hiperr", catch_command("hiperr")},
      {"catch-launch", catch_command("launch")},
  };
  // A front end gets no notice of what it has done itself.
  for (Command& row : rows) {
    row.run = [run = row.run](Interpreter& mi, Request& request) {
      Tuple results = run(mi, request);
      mi.notifier().accept_breakpoints();
      return results;
    };
  }
  return rows;
}

}  // namespace wavestep::mi
