#include <sys/wait.h>

#include <cstdlib>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/completion.h"
#include "ui/cli/proceeding.h"

namespace wavestep::cli {
namespace {

using Lines = Shell::Lines;

constexpr std::string_view kUserTopic = "user-defined";

/// Caught by the innermost `while`. Outside any, it is an ordinary error.
class LoopJump : public Error {
 public:
  explicit LoopJump(bool leaves)
      : Error("This command must be inside a \"while\"."), leaves(leaves) {}
  bool leaves;
};

bool holds(Shell& shell, std::string_view condition) {
  const engine::View view = shell.debugger().view();
  return values::Expression::parse(condition, view.context()).holds(view.context());
}

void run_if(Shell& shell, std::string_view condition) {
  if (condition.empty()) fail("if command requires an argument.");
  const Lines body = shell.read_body();
  auto otherwise = body.begin();
  for (int depth = 0; otherwise != body.end() && (depth > 0 || *otherwise != "else"); ++otherwise) {
    depth += opens_body(shell.commands(), *otherwise) ? 1 : *otherwise == "end" ? -1 : 0;
  }
  if (holds(shell, condition)) {
    shell.execute(Lines(body.begin(), otherwise));
  } else if (otherwise != body.end()) {
    shell.execute(Lines(otherwise + 1, body.end()));
  }
}

void run_while(Shell& shell, std::string_view condition) {
  if (condition.empty()) fail("while command requires an argument.");
  const Lines body = shell.read_body();
  while (!shell.has_moved_on() && holds(shell, condition)) {
    shell.check_interrupt();
    try {
      shell.execute(body);
    } catch (const LoopJump& jump) {
      if (jump.leaves) break;
    }
  }
}

/// Replaces `$argc` and `$argN`.
std::string with_arguments(std::string_view line, const std::vector<std::string>& arguments) {
  constexpr std::string_view kMarker = "$arg";
  std::string result;
  for (size_t at = 0; (at = line.find(kMarker)) != std::string_view::npos;) {
    result += line.substr(0, at);
    line.remove_prefix(at + kMarker.size());
    const std::string_view digits = line.substr(0, line.find_first_not_of("0123456789"));
    if (line.starts_with('c')) {
      result += std::to_string(arguments.size());
      line.remove_prefix(1);
    } else if (digits.empty()) {
      result += kMarker;
    } else {
      const size_t index = parse_decimal<size_t>(digits).value_or(SIZE_MAX);
      // It may be in a branch that does not run, so the error has to wait until it is used.
      result += index < arguments.size() ? arguments[index] : strfmt("missing_argument_{}", digits);
      line.remove_prefix(digits.size());
    }
  }
  return result += line;
}

void define(Shell& shell, std::string_view arguments) {
  const std::string name(arguments);
  const auto is_name_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_name_letter))
    fail("Argument required (name of command to define).");
  if ((name.starts_with("hook-") || name.starts_with("hookpost-")) && name != "hook-stop") {
    fail("Of GDB's hooks, Wavestep has only \"hook-stop\".");
  }
  const auto existing = shell.commands().all().find(name);
  if (existing != shell.commands().all().end() && existing->second.topic != kUserTopic) {
    fail("Cannot redefine the built-in command \"{}\".", name);
  }
  if (shell.is_interactive())
    say("Type commands for definition of \"{}\".\nEnd with a line saying just \"end\".", name);

  const auto run = [body = shell.read_body()](Shell& shell, std::string_view text) {
    const std::vector<std::string> words = split_words(text);
    Lines lines;
    lines.reserve(body.size());
    for (const std::string& line : body) lines.push_back(with_arguments(line, words));
    shell.execute(lines);
  };
  shell.commands().add(kUserTopic, {{name,
                                     run,
                                     "[ARGUMENT...]",
                                     "User-defined.",
                                     "",
                                     {},
                                     Completes::Expression,
                                     Command::Repeat::Yes}});
}

void document(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required (name of command to document).");
  Command command = *shell.commands().find(arguments).command;
  if (command.topic != kUserTopic) fail("Command \"{}\" is built-in.", command.name);
  command.summary = join(shell.read_body(), "\n");
  shell.commands().add(kUserTopic, {std::move(command)});
}

void source(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("source command requires file name of file to source.");
  if (arguments.ends_with(".py")) fail("Wavestep cannot run GDB's Python scripts.");
  shell.execute_file(path_argument(arguments));
}

void echo(Shell& /*shell*/, std::string_view arguments) {
  constexpr std::string_view kEscapes = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v";
  std::string text;
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] != '\\') {
      text += arguments[at];
    } else if (++at < arguments.size()) {
      const size_t escape = kEscapes.find(arguments[at]);
      text += escape == std::string_view::npos ? arguments[at] : kMeanings[escape];
    }
  }
  write_output(text);
}

void eval(Shell& shell, std::string_view arguments) {
  const std::string line = values::format_printf(arguments, shell.debugger().view().context());
  shell.execute(line);
}

void run_shell(Shell& shell, std::string_view arguments) {
  const char* preferred = std::getenv("SHELL");
  const std::string path = preferred != nullptr ? preferred : "/bin/sh";
  ChildOptions options{.path = path, .arguments = {path}, .environment = current_environment()};
  if (!arguments.empty())
    options.arguments.insert(options.arguments.end(), {"-c", std::string(arguments)});
  flush_output();
  ChildProcess child(options);
  serve_until_readable(shell, child.end_fd());
  const int status = child.wait();
  if (WIFEXITED(status))
    shell.debugger().store().set_variable("_shell_exitcode", WEXITSTATUS(status));
}

void list_completions(Shell& shell, std::string_view arguments) {
  const auto [start, words] = complete(shell, arguments);
  for (const std::string& word : words) say("{}{}", arguments.substr(0, start), printable(word));
}

Command::Handler jump(bool leaves) {
  return [=](Shell&, std::string_view) { throw LoopJump(leaves); };
}

}  // namespace

std::vector<Command> script_commands() {
  return {
      {"source",
       source,
       "FILE",
       "Run the commands in a file.",
       "source breakpoints.txt",
       {"so"},
       Completes::File},
      {"define", define, "NAME",
       "Make a command of the lines up to \"end\".\nIn them, $arg0, $arg1... and $argc stand for "
       "its arguments.",
       "define row\n  print out[$arg0 * 64]@64\nend"},
      {"document", document, "NAME", "Give a user-defined command the help text up to \"end\".",
       "document row\n  Show one row of the result.\nend"},
      {"if",
       run_if,
       "CONDITION",
       "Run the lines up to \"else\" or \"end\" if a condition holds.",
       "if sum < 0\n  backtrace\nend",
       {},
       Completes::Expression},
      {"while",
       run_while,
       "CONDITION",
       "Repeat the lines up to \"end\" while a condition holds.",
       "while i < 10\n  next\nend",
       {},
       Completes::Expression},
      {"loop_break", jump(true), "", "Leave the innermost \"while\".",
       "while 1\n  next\n  if sum < 0\n    loop_break\n  end\nend"},
      {"loop_continue", jump(false), "", "Start the next round of the innermost \"while\".",
       "while $i++ < 8\n  if out[$i] == 0\n    loop_continue\n  end\n  print out[$i]\nend"},
      {"echo", echo, "TEXT", "Print text, in which \\n is a newline.",
       "echo Reached the kernel.\\n"},
      {"eval", eval, "\"FORMAT\", VALUES...", "Format a command as \"printf\" does, and run it.",
       "eval \"lane %d\", $_lane + 1"},
      {"shell",
       run_shell,
       "[COMMAND]",
       "Run a shell command.",
       "shell make",
       {"!"},
       Completes::File},
      {"complete", list_completions, "LINE", "List the ways in which Tab could complete a line.",
       "complete break sca"},
  };
}

}  // namespace wavestep::cli
