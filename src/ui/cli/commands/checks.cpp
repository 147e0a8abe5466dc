#include "engine/check/reports.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

using engine::Reports;
using findings::Kind;
using findings::Kinds;

Reports& reports_of(Shell& shell) {
  std::shared_ptr<Reports>& reports = shell.debugger().control_settings().reports;
  if (!reports) reports = std::make_shared<Reports>(Reports::Audience::Debugger);
  return *reports;
}

void tell_what_is_missed(Kinds kinds) {
  say("The program has started, so the checks cannot cover everything:");
  say("  What its kernels and copies have done so far is unknown, and running waves are left out.");
  if (kinds.has(Kind::Uninitialized)) say("  Memory that exists already counts as written.");
  if (kinds.has(Kind::OutOfBounds) || kinds.has(Kind::UseAfterFree)) {
    say("  Allocations have no padding between them, and freed memory is soon used again.");
  }
  say("Use \"run\" again to check it from the start.");
}

void set_check(Shell& shell, std::string_view word) {
  const Kinds kinds = word.empty() || word == "on" ? Kinds::all()
                      : word == "off"              ? Kinds()
                                                   : Kinds::parse(word);
  engine::Debugger& debugger = shell.debugger();
  Reports& reports = reports_of(shell);
  if (kinds == reports.kinds()) return;
  const bool has_started_it = debugger.is_live() && !debugger.is_attached();
  if (has_started_it && !kinds.empty()) engine::require_checks(debugger.process().gpu());
  reports.set_kinds(kinds);
  if (has_started_it) debugger.control().apply_check_settings();
  if (kinds.empty() || !debugger.is_running()) return;
  if (has_started_it) return tell_what_is_missed(kinds);
  say("{} cannot be checked. Use \"run\" to check the program on the virtual GPU.",
      debugger.is_attached() ? "A process that was attached to" : "A core file");
}

void show_check(Shell& shell, std::string_view) {
  const Kinds kinds = reports_of(shell).kinds();
  say("Checking for bugs is {}.", kinds.empty()           ? "off"
                                  : kinds == Kinds::all() ? "on"
                                                          : "on for " + kinds.to_string());
}

void add_suppressions(Shell& shell, std::string_view path) {
  if (path.empty()) fail("Argument required (a file of suppressions).");
  reports_of(shell).add_suppressions(path_argument(path));
}

void info_findings(Shell& shell, std::string_view) {
  const Reports& reports = reports_of(shell);
  bool has_any = false;
  for (const engine::Report& report : reports.all()) {
    if (report.is_suppressed) continue;
    if (std::exchange(has_any, true)) say("");
    for (const std::string& line : lines_of(report)) say("{}", printable(line));
  }
  if (!has_any) say("No findings.{}", reports.is_on() ? "" : " Use \"set check on\".");
}

}  // namespace

std::vector<Command> check_commands() {
  return {
      {"set check", set_check, "on | off | KIND,...",
       "Stop at the bugs that \"wavestep check\" finds.\nEach stops the program once, with the "
       "guilty lane in focus. Turn it on before \"run\".",
       "set check race,out-of-bounds"},
      {"show check", show_check, "", "Which bugs the program is checked for.", "show check"},
      {"set suppressions",
       add_suppressions,
       "FILE",
       "Do not stop at the findings that a file describes.",
       "set suppressions known.supp",
       {},
       Completes::File},
      {"info findings", info_findings, "", "The bugs found in this run, with their counts.",
       "info findings"},
  };
}

}  // namespace wavestep::cli
