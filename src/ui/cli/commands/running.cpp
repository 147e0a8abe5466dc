#include "engine/control/steps.h"
#include "engine/inspect/calling_convention.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/proceeding.h"
#include "ui/cli/render/frames.h"

namespace wavestep::cli {
namespace {

using engine::Calls;
using Repeat = Command::Repeat;

engine::View live_view(Shell& shell) {
  shell.debugger().require_live_process();
  return shell.frame_view();
}

/// `continue`, `finish` and the steps go the way that `set exec-direction` says.
enum class Way { AsSet, Backward };

bool is_backward(Shell& shell, Way way) {
  return way == Way::Backward || shell.settings().goes_backward;
}

void require_forward(Shell& shell) {
  if (shell.settings().goes_backward) {
    fail("This command only goes forward. Use \"set exec-direction forward\".");
  }
}

void start_process(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (debugger.is_live()) {
    shell.confirm(
        "The program being debugged has been started already.\nStart it from the beginning?",
        "Program not restarted.");
  }
  if (!arguments.empty()) debugger.launch_settings().arguments = arguments;
  if (shell.is_interactive() && debugger.program().executable() != nullptr) {
    say("Starting program: {} {}", debugger.launch_path(), debugger.launch_settings().arguments);
  }
  flush_output();
  shell.sources().forget();
  shell.settings().goes_backward = false;
  debugger.start();
}

void run(Shell& shell, std::string_view arguments) {
  const bool is_background = take_ampersand(arguments);
  start_process(shell, arguments);
  proceed(shell, {.is_background = is_background});
}

void start(Shell& shell, std::string_view arguments) {
  const bool is_background = take_ampersand(arguments);
  start_process(shell, arguments);
  shell.execute("tbreak ::main");
  proceed(shell, {.is_background = is_background});
}

void start_at_first_instruction(Shell& shell, std::string_view arguments) {
  start_process(shell, arguments);
  const engine::View view = shell.frame_view();
  say("\nProgram stopped.\n{}", describe_frame(shell, view.stack(), view.frame()));
}

void continue_program(Shell& shell, std::string_view arguments, Way way) {
  engine::Debugger& debugger = shell.debugger();
  debugger.require_live_process();
  Errand errand{.is_background = take_ampersand(arguments)};
  errand.is_reverse = is_backward(shell, way);
  if (errand.is_reverse) debugger.recording();
  errand.is_for_all = take_flag(arguments, "-a");
  if (errand.is_for_all && !debugger.control_settings().is_non_stop) {
    fail("`-a' is meaningless in all-stop mode.");
  }
  if (!arguments.empty()) {
    const int64_t count = std::max<int64_t>(shell.evaluate_integer(arguments), 1) - 1;
    for (const int number : shell.memory().breakpoints_hit) {
      if (!debugger.breakpoints().all().contains(number)) continue;
      debugger.breakpoints().get(number).ignore_count = count;
      write_output(strfmt("Will ignore next {} crossings of breakpoint {}.  ", count, number));
    }
  }
  if (shell.is_interactive() || !arguments.empty()) say("Continuing.");
  proceed(shell, std::move(errand));
}

void interrupt(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  const bool is_for_all = take_flag(arguments, "-a");
  if (!arguments.empty()) fail("Usage: interrupt [-a]");
  debugger.require_live_process();
  engine::RunControl& control = debugger.control();
  if (is_for_all || !debugger.control_settings().is_non_stop) return debugger.interrupt();
  control.interrupt(debugger.focus().thread());
}

void continue_with_signal(Shell& shell, std::string_view arguments) {
  live_view(shell);
  const bool is_background = take_ampersand(arguments);
  if (arguments.empty()) fail("Argument required (signal number).");
  const std::optional<int> named = engine::signal_named(arguments);
  const int64_t signal = named ? *named : shell.evaluate_integer(arguments);
  if (signal < 0 || signal > engine::kLastSignal) fail("There is no signal {}.", signal);
  shell.debugger().control().set_signal(shell.debugger().focus().thread(),
                                        static_cast<int>(signal));
  if (shell.is_interactive()) {
    say("Continuing with {}.",
        signal == 0 ? "no signal" : "signal " + engine::signal_name(static_cast<int>(signal)));
  }
  proceed(shell, {.is_background = is_background});
}

/// Gives an errand its controller or its retreat.
using StepMaker = std::function<void(Shell&, Errand&)>;

/// In the background, each step starts the next as it ends.
void take_steps(Shell& shell, const StepMaker& make, int64_t count, Errand errand) {
  for (; count > 0; --count) {
    shell.debugger().require_live_process();
    make(shell, errand);
    if (errand.is_background && count > 1) {
      errand.on_arrival = [=](Shell& shell) {
        take_steps(shell, make, count - 1, {.is_background = true, .is_sequel = true});
      };
    }
    if (!proceed(shell, std::exchange(errand, {}))) break;
  }
}

void take_steps(Shell& shell, std::string_view arguments, const StepMaker& make) {
  const bool is_background = take_ampersand(arguments) || !shell.may_wait();
  const int64_t count = arguments.empty() ? 1 : shell.evaluate_integer(arguments);
  take_steps(shell, make, count, {.is_background = is_background});
}

/// Gives whether the errand is to go back into the selected wave, which has ended.
bool retreats_into_ended_wave(Shell& shell, Errand& errand) {
  const engine::Focus& focus = shell.debugger().focus();
  if (!errand.is_reverse || !focus.thread().is_wave() || focus.is_alive()) return false;
  errand.retreat = engine::to_last_instruction();
  return true;
}

void step_lines(Shell& shell, std::string_view arguments, Calls calls, Way way) {
  take_steps(shell, arguments, [calls, way](Shell& shell, Errand& errand) {
    errand.is_reverse = is_backward(shell, way);
    if (retreats_into_ended_wave(shell, errand)) return;
    const engine::View view = shell.frame_view();
    if (errand.is_reverse) {
      errand.retreat = engine::step_line_back(view.stack(), calls);
      return;
    }
    const engine::Frame& frame = view.stack().innermost();
    if (frame.function == nullptr && frame.source.file == nullptr && frame.name() != "??") {
      say("Single stepping until exit from function {},\nwhich has no line number information.",
          frame.name());
    }
    errand.controller = engine::step_line(calls);
  });
}

void step_instructions(Shell& shell, std::string_view arguments, Calls calls, Way way) {
  take_steps(shell, arguments, [calls, way](Shell& shell, Errand& errand) {
    errand.is_reverse = is_backward(shell, way);
    if (retreats_into_ended_wave(shell, errand)) return;
    const engine::View view = shell.frame_view();
    if (errand.is_reverse) {
      errand.retreat = engine::step_instruction_back(view.stack(), calls);
    } else {
      errand.controller = engine::step_instruction(calls);
    }
  });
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
  if (shell.listener() != nullptr) shell.listener()->returned(number, *value);
}

void go_back_to_call(Shell& shell, const engine::View& view, Errand errand) {
  shell.debugger().recording();
  errand.is_reverse = true;
  errand.retreat = engine::back_to_call(view.stack(), view.frame());
  if (shell.is_interactive()) {
    write_output("Run back to call of ");
    show_numbered_frame(shell, view.stack(), view.frame());
  }
  proceed(shell, std::move(errand));
}

void finish(Shell& shell, std::string_view arguments, Way way) {
  Errand errand{.names_frame = true, .is_background = take_ampersand(arguments)};
  if (!arguments.empty()) fail("The \"finish\" command does not take any arguments.");
  const engine::View view = live_view(shell);
  if (is_backward(shell, way)) return go_back_to_call(shell, view, std::move(errand));
  const engine::Frame& frame = view.frame();
  errand.controller = engine::leave_frame(view.stack(), frame);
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
  if (result != nullptr && result->stripped()->kind != symbols::TypeKind::Void) {
    errand.on_arrival = [=](Shell& shell) {
      if (shell.frame_view().frame().pc() == return_address) show_result(shell, result);
    };
  }
  proceed(shell, std::move(errand));
}

void run_to_location(Shell& shell, std::string_view arguments, Calls calls) {
  require_forward(shell);
  const engine::View view = live_view(shell);
  const bool is_background = take_ampersand(arguments);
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
  proceed(shell, {.controller = engine::run_to(view.stack(), view.frame(), addresses, calls),
                  .names_frame = true,
                  .is_background = is_background});
}

void until(Shell& shell, std::string_view arguments) {
  if (!arguments.empty() && arguments != "&")
    return run_to_location(shell, arguments, Calls::PassOver);
  require_forward(shell);
  live_view(shell);
  proceed(shell,
          {.controller = engine::step_line_forward(), .is_background = take_ampersand(arguments)});
}

template <class... Choices>
Command::Handler with(void (*handler)(Shell&, std::string_view, Choices...), Choices... choices) {
  return [=](Shell& shell, std::string_view arguments) { handler(shell, arguments, choices...); };
}

}  // namespace

std::vector<Command> running_commands() {
  return {
      {"run",
       run,
       "[ARGUMENTS]",
       "Start the program.\nA shell expands the arguments and carries out redirections.",
       "run --size 1024 < input.txt",
       {"r"},
       Completes::File},
      {"start", start, "[ARGUMENTS]", "Start the program and stop in main.", "start --size 1024"},
      {"starti", start_at_first_instruction, "[ARGUMENTS]",
       "Start the program and stop at its first instruction.", "starti"},
      {"continue",
       with(continue_program, Way::AsSet),
       "[-a] [N] [&]",
       "Let the program run, passing this breakpoint N - 1 times.\nIn non-stop mode only the "
       "selected thread runs, or with -a all.\nWith & the prompt comes back at once, as it does "
       "after any command that runs the program.",
       "continue\ncontinue -a &",
       {"c", "cont", "fg"},
       Completes::Nothing,
       Repeat::Yes},
      {"interrupt", interrupt, "[-a]",
       "Stop a program that runs in the background.\nIn non-stop mode it stops the selected "
       "thread, or with -a all.",
       "interrupt -a"},
      {"signal", continue_with_signal, "SIGNAL",
       "Continue with this signal, or with none if it is 0.", "signal 0"},
      {"step",
       with(step_lines, Calls::Enter, Way::AsSet),
       "[N]",
       "Run to the next source line, entering calls.\nOn a wave it follows the focused lane, and "
       "passes over the HIP headers.",
       "step",
       {"s"},
       Completes::Nothing,
       Repeat::Yes},
      {"next",
       with(step_lines, Calls::PassOver, Way::AsSet),
       "[N]",
       "Run to the next source line, passing over calls.",
       "next 3",
       {"n"},
       Completes::Nothing,
       Repeat::Yes},
      {"stepi",
       with(step_instructions, Calls::Enter, Way::AsSet),
       "[N]",
       "Execute one instruction.",
       "stepi 4",
       {"si"},
       Completes::Nothing,
       Repeat::Yes},
      {"nexti",
       with(step_instructions, Calls::PassOver, Way::AsSet),
       "[N]",
       "Execute one instruction, or a whole call.",
       "nexti",
       {"ni"},
       Completes::Nothing,
       Repeat::Yes},
      {"finish",
       with(finish, Way::AsSet),
       "",
       "Run until the selected frame returns, and show its result.",
       "finish",
       {"fin"},
       Completes::Nothing,
       Repeat::Yes},
      {"until",
       until,
       "[LOCATION]",
       "Run to a later line, or to a location in this frame.",
       "until 42",
       {"u"},
       Completes::Location,
       Repeat::Yes},
      {"advance",
       with(run_to_location, Calls::Enter),
       "LOCATION",
       "Run to a location, or until this frame returns.",
       "advance saxpy.hip:20",
       {},
       Completes::Location},
  };
}

std::vector<Command> reverse_commands() {
  const auto row = [](const char* name, Command::Handler run, const char* usage,
                      const char* summary, std::vector<std::string> aliases) {
    return Command{
        name,       std::move(run), usage, summary, name, std::move(aliases), Completes::Nothing,
        Repeat::Yes};
  };
  return {
      row("reverse-continue", with(continue_program, Way::Backward), "[N]",
          "Run the GPU backwards, to the last breakpoint or watchpoint.\nIt stops before a watched "
          "store, with the lane that makes it in focus.",
          {"rc"}),
      row("reverse-step", with(step_lines, Calls::Enter, Way::Backward), "[N]",
          "Go back to the focused lane's last source line, entering calls.\nFrom a host thread, or "
          "a wave's first instruction, it goes to the wave that ran last.",
          {"rs"}),
      row("reverse-next", with(step_lines, Calls::PassOver, Way::Backward), "[N]",
          "Go back to the focused lane's last source line, passing over calls.", {"rn"}),
      row("reverse-stepi", with(step_instructions, Calls::Enter, Way::Backward), "[N]",
          "Go back one instruction.", {"rsi"}),
      row("reverse-nexti", with(step_instructions, Calls::PassOver, Way::Backward), "[N]",
          "Go back one instruction, or a whole call.", {"rni"}),
      row("reverse-finish", with(finish, Way::Backward), "",
          "Go back to where the selected frame is about to be called.", {}),
  };
}

}  // namespace wavestep::cli
