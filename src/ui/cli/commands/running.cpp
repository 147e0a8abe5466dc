#include "engine/control/steps.h"
#include "engine/inspect/calling_convention.h"
#include "support/scope_exit.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/stops.h"

namespace wavestep::cli {
namespace {

using engine::Calls;
using engine::Controller;
using engine::Stop;
using Repeat = Command::Repeat;

constexpr std::string_view kNotRunning = "The program is not being run.";

Stop run_to_stop(Shell& shell, std::unique_ptr<Controller> controller, const Departure& departure) {
  engine::Debugger& debugger = shell.debugger();
  shell.check_interrupt();
  flush_output();
  shell.set_stop_commands({});
  shell.foreground().lend_to(departure.process);
  const ScopeExit take_back([&] { shell.foreground().take_back(); });
  debugger.resume(std::move(controller));
  return debugger.wait();
}

/// Shows a stop, and lines up what its breakpoints want done.
void announce(Shell& shell, const Stop& stop, const Departure& departure) {
  shell.forget_interrupt();
  if (shell.commands().all().contains("hook-stop") && !stop.ends_process())
    shell.execute("hook-stop");
  show_stop(shell, stop, departure);
  shell.memory().breakpoints_hit.clear();
  Shell::Lines commands;
  for (const engine::BreakpointHit& hit : stop.hits) {
    shell.memory().breakpoints_hit.push_back(hit.number);
    std::ranges::copy_if(hit.commands, std::back_inserter(commands),
                         [](auto& line) { return line != "silent"; });
  }
  shell.set_stop_commands(std::move(commands));
  if (shell.debugger().view().has_frame()) show_displays(shell);
}

/// Gives whether the controller, if any, got to its end.
bool proceed(Shell& shell, std::unique_ptr<Controller> controller = {}, bool names_frame = false) {
  Departure departure = Departure::of(shell.debugger());
  departure.names_frame = names_frame;
  const Stop stop = run_to_stop(shell, std::move(controller), departure);
  announce(shell, stop, departure);
  return stop.reason == Stop::Reason::StepEnded;
}

void start_process(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (debugger.is_running()) {
    shell.confirm(
        "The program being debugged has been started already.\nStart it from the beginning?",
        "Program not restarted.");
  }
  if (!arguments.empty()) debugger.launch_settings().arguments = arguments;
  if (shell.is_interactive() && debugger.program().executable() != nullptr) {
    say("Starting program: {} {}", debugger.program().path(), debugger.launch_settings().arguments);
  }
  flush_output();
  shell.sources().forget();
  debugger.start();
}

void run(Shell& shell, std::string_view arguments) {
  start_process(shell, arguments);
  proceed(shell);
}

void start(Shell& shell, std::string_view arguments) {
  start_process(shell, arguments);
  shell.execute("tbreak ::main");
  proceed(shell);
}

void start_at_first_instruction(Shell& shell, std::string_view arguments) {
  start_process(shell, arguments);
  const engine::View view = shell.frame_view();
  say("\nProgram stopped.\n{}", describe_frame(shell, view.stack(), view.frame()));
}

void continue_program(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (!debugger.is_running()) fail("{}", kNotRunning);
  if (!arguments.empty()) {
    const int64_t count = std::max<int64_t>(shell.evaluate_integer(arguments), 1) - 1;
    for (const int number : shell.memory().breakpoints_hit) {
      if (!debugger.breakpoints().all().contains(number)) continue;
      debugger.breakpoints().get(number).ignore_count = count;
      write_output(strfmt("Will ignore next {} crossings of breakpoint {}.  ", count, number));
    }
  }
  if (shell.is_interactive() || !arguments.empty()) say("Continuing.");
  proceed(shell);
}

void continue_with_signal(Shell& shell, std::string_view arguments) {
  shell.frame_view(kNotRunning);
  if (arguments.empty()) fail("Argument required (signal number).");
  const std::optional<int> named = engine::signal_named(arguments);
  const int64_t signal = named ? *named : shell.evaluate_integer(arguments);
  if (signal < 0 || signal > engine::kLastSignal) fail("There is no signal {}.", signal);
  shell.debugger().set_signal(static_cast<int>(signal));
  if (shell.is_interactive()) {
    say("Continuing with {}.",
        signal == 0 ? "no signal" : "signal " + engine::signal_name(static_cast<int>(signal)));
  }
  proceed(shell);
}

void step_lines(Shell& shell, std::string_view arguments, Calls calls) {
  for (int64_t left = arguments.empty() ? 1 : shell.evaluate_integer(arguments); left > 0; --left) {
    const engine::View view = shell.frame_view(kNotRunning);
    const engine::Frame& frame = view.stack().innermost();
    if (frame.function == nullptr && frame.source.file == nullptr && frame.name() != "??") {
      say("Single stepping until exit from function {},\nwhich has no line number information.",
          frame.name());
    }
    if (!proceed(shell, engine::step_line(calls))) break;
  }
}

void step_instructions(Shell& shell, std::string_view arguments, Calls calls) {
  for (int64_t left = arguments.empty() ? 1 : shell.evaluate_integer(arguments); left > 0; --left) {
    shell.frame_view(kNotRunning);
    if (!proceed(shell, engine::step_instruction(calls))) break;
  }
}

void show_result(Shell& shell, const symbols::Type* type) {
  engine::Debugger& debugger = shell.debugger();
  const engine::KnownThread& thread = debugger.focus().thread();
  const engine::View view = debugger.view();
  const auto value = engine::returned_value(type, debugger.process(), thread, thread.lane);
  if (!value)
    return say("Value returned has type: {}. Cannot determine contents", values::type_name(type));
  const size_t number = debugger.store().record(*value, view.context());
  say("Value returned is ${} = {}", number,
      values::format_value(*value, view.context(), shell.settings().print));
}

void finish(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) fail("The \"finish\" command does not take any arguments.");
  const engine::View view = shell.frame_view(kNotRunning);
  const engine::Frame& frame = view.frame();
  std::unique_ptr<Controller> controller = engine::leave_frame(view.stack(), frame);
  // An inlined call has no convention for its result. A lane that made no call gets none, and nor
  // does a caller that catches an exception.
  const bool has_result =
      frame.function != nullptr && !frame.is_inlined() && frame.activation->includes_lane();
  const symbols::Type* result = has_result ? frame.function->type->target : nullptr;
  const uint64_t return_address = view.stack().at(frame.level + 1)->pc();
  if (shell.is_interactive()) {
    write_output("Run till exit from ");
    show_numbered_frame(shell, view.stack(), frame);
  }
  if (proceed(shell, std::move(controller), true) && result != nullptr &&
      result->stripped()->kind != symbols::TypeKind::Void &&
      shell.frame_view().frame().pc() == return_address) {
    show_result(shell, result);
  }
}

void run_to_location(Shell& shell, std::string_view arguments, Calls calls) {
  const engine::View view = shell.frame_view(kNotRunning);
  if (arguments.empty()) fail("Argument required (a location).");
  const bool is_wave = shell.debugger().focus().thread().is_wave();
  std::vector<uint64_t> addresses;
  for (const engine::CodeLocation& location : resolve_location(shell, arguments)) {
    if (location.is_loaded() && location.is_on_gpu() == is_wave)
      addresses.push_back(location.address());
  }
  if (addresses.empty()) {
    fail("The selected thread cannot reach {}, which is {} code. Use \"tbreak\".", arguments,
         is_wave ? "host" : "GPU");
  }
  proceed(shell, engine::run_to(view.stack(), view.frame(), addresses, calls), true);
}

void until(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) return run_to_location(shell, arguments, Calls::PassOver);
  shell.frame_view(kNotRunning);
  proceed(shell, engine::step_line_forward());
}

void kill(Shell& shell, std::string_view /*arguments*/) {
  const pid_t process = shell.debugger().process().host().pid();
  shell.confirm("Kill the program being debugged?");
  shell.debugger().kill();
  say("[Inferior 1 (process {}) killed]", process);
}

void quit(Shell& shell, std::string_view arguments) {
  const int status = arguments.empty() ? 0 : static_cast<int>(shell.evaluate_integer(arguments));
  if (shell.debugger().is_running()) {
    shell.confirm(
        strfmt("A debugging session is active.\n\n\tInferior 1 [process {}] will be "
               "killed.\n\nQuit anyway?",
               shell.debugger().process().host().pid()));
  }
  throw QuitRequest{status};
}

void show_signals(Shell& shell, const std::vector<int>& signals) {
  say("Signal        Stop\tPrint\tPass to program\tDescription");
  for (const int signal : signals) {
    const auto word = [](bool is_set) { return is_set ? "Yes" : "No"; };
    const auto [stop, print, pass] = shell.debugger().signals()[signal];
    say("{:<14}{}\t{}\t{}\t\t{}", engine::signal_name(signal), word(stop), word(print), word(pass),
        engine::signal_description(signal));
  }
}

int signal_argument(std::string_view word) {
  const int signal = engine::signal_named(word).value_or(parse_decimal<int>(word).value_or(0));
  if (signal < 1 || signal > engine::kLastSignal)
    fail("Unrecognized signal or flag word: \"{}\".", word);
  return signal;
}

void handle(Shell& shell, std::string_view arguments) {
  using Handling = engine::SignalPolicy::Handling;
  static const std::map<std::string_view, void (*)(Handling&)> kActions = {
      {"stop", [](Handling& how) { how.stop = how.print = true; }},
      {"nostop", [](Handling& how) { how.stop = false; }},
      {"print", [](Handling& how) { how.print = true; }},
      {"noprint", [](Handling& how) { how.stop = how.print = false; }},
      {"pass", [](Handling& how) { how.pass = true; }},
      {"nopass", [](Handling& how) { how.pass = false; }},
      {"noignore", [](Handling& how) { how.pass = true; }},
      {"ignore", [](Handling& how) { how.pass = false; }},
  };
  std::vector<int> signals;
  std::vector<void (*)(Handling&)> actions;
  while (!arguments.empty()) {
    const std::string_view word = take_word(arguments);
    if (const auto action = kActions.find(word); action != kActions.end()) {
      actions.push_back(action->second);
    } else {
      signals.push_back(signal_argument(word));
    }
  }
  if (signals.empty()) fail("Argument required (signal to handle).");
  for (const int signal : signals) {
    for (const auto action : actions) action(shell.debugger().signals()[signal]);
  }
  if (shell.is_interactive()) show_signals(shell, signals);
}

void info_signals(Shell& shell, std::string_view arguments) {
  std::vector<int> signals;
  for (int signal = 1; signal <= engine::kLastSignal; ++signal) {
    if (arguments.empty() || signal == signal_argument(arguments)) signals.push_back(signal);
  }
  show_signals(shell, signals);
}

Command::Handler with(void (*handler)(Shell&, std::string_view, Calls), Calls calls) {
  return [=](Shell& shell, std::string_view arguments) { handler(shell, arguments, calls); };
}

}  // namespace

std::vector<Command> running_commands() {
  return {
      {"run",
       run,
       "[ARGUMENTS]",
       "Start the program.\nA shell expands the arguments and carries out redirections.",
       {"r"},
       Completes::File},
      {"start", start, "[ARGUMENTS]", "Start the program and stop in main."},
      {"starti", start_at_first_instruction, "[ARGUMENTS]",
       "Start the program and stop at its first instruction."},
      {"continue",
       continue_program,
       "[N]",
       "Let the program run, passing this breakpoint N - 1 times.",
       {"c", "cont", "fg"},
       Completes::Nothing,
       Repeat::Yes},
      {"signal", continue_with_signal, "SIGNAL",
       "Continue with this signal, or with none if it is 0."},
      {"step",
       with(step_lines, Calls::Enter),
       "[N]",
       "Run to the next source line, entering calls.\nOn a wave it follows the focused lane, and "
       "passes over the HIP headers.",
       {"s"},
       Completes::Nothing,
       Repeat::Yes},
      {"next",
       with(step_lines, Calls::PassOver),
       "[N]",
       "Run to the next source line, passing over calls.",
       {"n"},
       Completes::Nothing,
       Repeat::Yes},
      {"stepi",
       with(step_instructions, Calls::Enter),
       "[N]",
       "Execute one instruction.",
       {"si"},
       Completes::Nothing,
       Repeat::Yes},
      {"nexti",
       with(step_instructions, Calls::PassOver),
       "[N]",
       "Execute one instruction, or a whole call.",
       {"ni"},
       Completes::Nothing,
       Repeat::Yes},
      {"finish",
       finish,
       "",
       "Run until the selected frame returns, and show its result.",
       {"fin"},
       Completes::Nothing,
       Repeat::Yes},
      {"until",
       until,
       "[LOCATION]",
       "Run to a later line, or to a location in this frame.",
       {"u"},
       Completes::Location,
       Repeat::Yes},
      {"advance",
       with(run_to_location, Calls::Enter),
       "LOCATION",
       "Run to a location, or until this frame returns.",
       {},
       Completes::Location},
      {"kill", kill, "", "End the program.", {"k"}},
      {"quit", quit, "[STATUS]", "End the program and leave Wavestep.", {"q", "exit"}},
      {"handle", handle, "SIGNAL... [no]stop [no]print [no]pass",
       "Say what to do when a host thread gets a signal."},
      {"info signals", info_signals, "[SIGNAL]", "Show what is done with each signal.", {"handle"}},
  };
}

}  // namespace wavestep::cli
