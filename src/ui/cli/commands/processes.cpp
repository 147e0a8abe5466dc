#include "support/text.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/table.h"

namespace wavestep::cli {
namespace {

void attach(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (arguments.empty()) fail("Argument required (process-id to attach).");
  const pid_t process = parse_decimal<pid_t>(arguments).value_or(0);
  if (process <= 0) fail("Illegal process-id: {}.", arguments);
  if (debugger.is_live()) {
    shell.confirm("A program is being debugged already.  Kill it?", "Not killed.");
  }
  shell.sources().forget();
  debugger.attach(process);
  say("Attaching to process {}", process);
  const engine::View view = shell.frame_view();
  say("{}", describe_frame(shell, view.stack(), view.frame()));
  show_source(shell, view.frame());
}

void detach(Shell& shell, std::string_view /*arguments*/) {
  const pid_t process = shell.debugger().process().host().pid();
  if (!shell.debugger().is_live()) return shell.execute("core-file");
  flush_output();
  shell.debugger().detach();
  say("[Inferior 1 (process {}) detached]", process);
}

void kill(Shell& shell, std::string_view /*arguments*/) {
  shell.debugger().require_live_process();
  const pid_t process = shell.debugger().process().host().pid();
  shell.confirm("Kill the program being debugged?");
  shell.debugger().kill();
  say("[Inferior 1 (process {}) killed]", process);
}

void quit(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  const int status = arguments.empty() ? 0 : static_cast<int>(shell.evaluate_integer(arguments));
  if (debugger.is_live()) {
    shell.confirm(strfmt(
        "A debugging session is active.\n\n\tInferior 1 [process {}] will be {}.\n\nQuit anyway?",
        debugger.process().host().pid(), debugger.is_attached() ? "detached" : "killed"));
  }
  throw QuitRequest{status};
}

void info_inferiors(Shell& shell, std::string_view /*arguments*/) {
  engine::Debugger& debugger = shell.debugger();
  const engine::Image* executable = debugger.program().executable();
  Table table({{" "}, {"Num", 4}, {"Description", 17}, {"Executable"}});
  table.add(
      {"*", "1",
       debugger.is_running() ? strfmt("process {}", debugger.process().host().pid()) : "<null>",
       executable != nullptr ? printable(executable->name) : ""});
  table.print();
}

}  // namespace

void leave_processes(Shell& shell) {
  engine::Debugger& debugger = shell.debugger();
  if (debugger.is_attached()) detach(shell, {});
  if (!debugger.serves_detached_processes()) return;
  if (input_is_terminal()) say("Waiting for the detached program to end. Ctrl-C ends it.");
  flush_output();
  debugger.wait_for_detached_processes();
}

std::vector<Command> process_commands() {
  return {
      {"attach", attach, "PID", "Debug the host threads of a process that is running already.",
       "attach 4711"},
      {"detach", detach, "",
       "Let the program run on by itself.\nOne that Wavestep started needs its virtual GPU, so "
       "\"quit\" waits for it to end.",
       "detach"},
      {"kill", kill, "", "End the program.", "kill", {"k"}},
      {"quit", quit, "[STATUS]", "End the program and leave Wavestep.", "quit 1", {"q", "exit"}},
      {"info inferiors", info_inferiors, "", "Show the program and its process.", "info inferiors"},
  };
}

}  // namespace wavestep::cli
