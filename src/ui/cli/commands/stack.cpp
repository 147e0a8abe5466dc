#include "engine/inspect/variables.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"

namespace wavestep::cli {
namespace {

using engine::Frame;

size_t count_frames(Shell& shell, engine::Stack& stack, size_t limit) {
  size_t count = 0;
  for (; count < limit && stack.at(count) != nullptr; ++count) shell.check_interrupt();
  return count;
}

void backtrace(Shell& shell, std::string_view arguments) {
  const engine::View view = shell.frame_view();
  engine::Stack& stack = view.stack();
  bool is_full = take_flag(arguments, "full") || take_flag(arguments, "-full");
  if (arguments.ends_with(" full")) {
    is_full = true;
    arguments.remove_suffix(5);
  }
  const int64_t count = arguments.empty() ? INT64_MAX : shell.evaluate_integer(arguments);
  const int64_t total = count < 0 ? count_frames(shell, stack, SIZE_MAX) : 0;
  size_t level = count < 0 ? std::max<int64_t>(total + count, 0) : 0;

  for (const size_t end = count < 0 ? total : count; level < end && stack.at(level) != nullptr;
       ++level) {
    shell.check_interrupt();
    const Frame& frame = *stack.at(level);
    show_numbered_frame(shell, stack, frame);
    if (!is_full) continue;
    const auto locals = engine::locals_of(frame);
    if (locals.empty())
      say("{}", frame.function != nullptr ? "No locals." : "No symbol table info available.");
    show_variables(shell, stack, frame, locals, "        ");
  }
  if (stack.at(level) != nullptr) {
    if (shell.is_interactive()) say("(More stack frames follow...)");
  } else if (!stack.problem().empty()) {
    say("Backtrace stopped: {}", stack.problem());
  }
}

size_t level_argument(Shell& shell, std::string_view arguments) {
  const engine::View view = shell.frame_view();
  if (take_flag(arguments, "function")) {
    for (size_t level = 0; const Frame* frame = view.stack().at(level); ++level) {
      if (frame->name() == arguments) return level;
    }
    fail("No frame for function \"{}\".", arguments);
  }
  take_flag(arguments, "level");
  if (arguments.empty()) return view.frame().level;
  const int64_t level = shell.evaluate_integer(arguments);
  if (level < 0 || view.stack().at(level) == nullptr) fail("No frame at level {}.", arguments);
  return level;
}

void select_frame(Shell& shell, std::string_view arguments) {
  const size_t level = level_argument(shell, arguments);
  shell.debugger().focus().select_level(level);
}

void frame(Shell& shell, std::string_view arguments) {
  select_frame(shell, arguments);
  show_selected_frame(shell);
}

/// With a count it goes as far as it can; without one it insists on moving.
Command::Handler move_command(int direction) {
  return [=](Shell& shell, std::string_view arguments) {
    const engine::View view = shell.frame_view();
    const int64_t distance =
        arguments.empty()
            ? 1
            : std::clamp<int64_t>(shell.evaluate_integer(arguments), INT32_MIN, INT32_MAX);
    const int64_t wanted = std::max<int64_t>(view.frame().level + direction * distance, 0);
    const size_t level = count_frames(shell, view.stack(), wanted + 1) - 1;
    if (arguments.empty() && level == view.frame().level) {
      fail("{}", direction > 0 ? "Initial frame selected; you cannot go up."
                               : "Bottom (innermost) frame selected; you cannot go down.");
    }
    shell.debugger().focus().select_level(level);
    show_selected_frame(shell);
  };
}

Command::Handler variables_command(std::vector<const symbols::Variable*> (*list)(const Frame&),
                                   const char* noun) {
  return [=](Shell& shell, std::string_view arguments) {
    const engine::View view = shell.frame_view("No frame selected.");
    const bool is_quiet = take_flag(arguments, "-q");
    const auto matches = regex_argument(arguments);
    std::vector<const symbols::Variable*> variables = list(view.frame());
    std::erase_if(variables,
                  [&](const symbols::Variable* variable) { return !matches(variable->name); });
    show_variables(shell, view.stack(), view.frame(), variables);
    if (is_quiet || !variables.empty()) return;
    if (view.frame().function == nullptr) return say("No symbol table info available.");
    say("No {}{}.", arguments.empty() ? "" : "matching ", noun);
  };
}

void info_frame(Shell& shell, std::string_view /*arguments*/) {
  const engine::View view = shell.frame_view();
  const Frame& frame = view.frame();
  say("Stack level {}:", frame.level);
  const auto& [file, line] = frame.source;
  say(" pc = {:#x} in {}{}", frame.pc(), printable(frame.name()),
      file != nullptr ? strfmt(" ({}:{})", printable(file->name), line) : "");
  if (frame.is_inlined()) {
    say(" inlined into frame {}", frame.level + 1);
  } else if (const Frame* caller = view.stack().real_caller_of(frame)) {
    say(" saved pc = {:#x}", caller->pc());
  }
}

}  // namespace

std::vector<Command> stack_commands() {
  const char* const count_usage = "[full] [N | -N]";
  const char* const level_usage = "[LEVEL | function NAME]";
  return {
      {"backtrace",
       backtrace,
       count_usage,
       "Show the stack: all of it, or its innermost or outermost N frames.",
       "backtrace full 2",
       {"bt", "where"}},
      {"info stack", backtrace, count_usage, "The same as \"backtrace\".", "info stack 3", {"s"}},
      {"frame",
       frame,
       level_usage,
       "Select a frame and show it.",
       "frame 1\nframe function scale",
       {"f"}},
      {"select-frame", select_frame, level_usage, "Select a frame without showing it.",
       "select-frame 1"},
      {"up",
       move_command(1),
       "[N]",
       "Select the caller's frame.",
       "up 2",
       {},
       Completes::Nothing,
       Command::Repeat::Yes},
      {"down",
       move_command(-1),
       "[N]",
       "Select the called frame.",
       "down",
       {"dow", "dwn"},
       Completes::Nothing,
       Command::Repeat::Yes},
      {"info frame", info_frame, "", "Describe the selected frame.", "info frame", {"f"}},
      {"info locals",
       variables_command(engine::locals_of, "locals"),
       "[-q] [REGEXP]",
       "Show the frame's local variables.",
       "info locals ^sum",
       {"lo"}},
      {"info args", variables_command(engine::parameters_of, "arguments"), "[-q] [REGEXP]",
       "Show the frame's arguments.", "info args"},
  };
}

}  // namespace wavestep::cli
