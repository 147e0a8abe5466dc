#include "ui/mi/commands/arguments.h"
#include "ui/mi/commands/commands.h"

namespace wavestep::mi {
namespace {

bool is_for_all(Interpreter& mi, const Request& request) {
  return request.selection().is_for_all && mi.debugger().control_settings().is_non_stop;
}

/// `--reverse` makes it the console's command that goes backwards.
Command::Handler motion(const char* console) {
  return [=](Interpreter& mi, Request& request) {
    const bool is_reverse = request.take_flag("--reverse");
    const bool is_all = console == std::string_view("continue") && is_for_all(mi, request);
    mi.run_quietly(strfmt("{}{} {}", is_reverse ? "reverse-" : "", console,
                          is_all ? "-a" : request.take_rest()));
    return Tuple();
  };
}

Tuple exec_run(Interpreter& mi, Request& request) {
  const bool stops_in_main = request.take_flag("--start");
  request.finish();
  mi.run_quietly(stops_in_main ? "start" : "run");
  return {};
}

Tuple exec_until(Interpreter& mi, Request& request) {
  mi.run_quietly("until " + take_location(request));
  return {};
}

Tuple exec_interrupt(Interpreter& mi, Request& request) {
  if (!mi.debugger().is_running()) fail("The program is not being run.");
  if (mi.is_program_running())
    mi.run_quietly(is_for_all(mi, request) ? "interrupt -a" : "interrupt");
  return {};
}

Tuple exec_arguments(Interpreter& mi, Request& request) {
  mi.debugger().launch_settings().arguments = request.text();
  return {};
}

Command::Handler same_as(const char* console) {
  return [=](Interpreter& mi, Request& request) {
    mi.run_quietly(strfmt("{} {}", console, request.take_rest()));
    return Tuple();
  };
}

}  // namespace

std::vector<Command> execution_commands() {
  return {
      {"exec-run", exec_run},
      {"exec-arguments", exec_arguments},
      {"exec-continue", motion("continue")},
      {"exec-next", motion("next")},
      {"exec-step", motion("step")},
      {"exec-next-instruction", motion("nexti")},
      {"exec-step-instruction", motion("stepi")},
      {"exec-finish", motion("finish")},
      {"exec-until", exec_until},
      {"exec-interrupt", exec_interrupt},
      {"exec-abort", same_as("kill")},
      {"exec-jump", same_as("jump")},
      {"exec-return", same_as("return")},
  };
}

}  // namespace wavestep::mi
