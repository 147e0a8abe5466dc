#include "ui/cli/shell.h"

#include <fstream>

#include "support/scope_exit.h"
#include "support/text.h"
#include "support/text_file.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/proceeding.h"

namespace wavestep::cli {
namespace {

constexpr unsigned kMaxNesting = 256;
constexpr size_t kMaxLineLength = 1 << 20;

/// Says which line of which file failed, once, however deeply files are nested.
class ScriptError : public Error {
 public:
  using Error::Error;
};

/// A line that ends in a backslash goes on in the next.
std::optional<std::string> read_script_line(std::istream& file, unsigned& line_number) {
  std::string whole;
  while (const std::optional<std::string> line = read_text_line(file, line_number)) {
    whole += *line;
    if (!whole.ends_with('\\')) return whole;
    whole.pop_back();
  }
  return whole.empty() ? std::nullopt : std::optional(whole);
}

}  // namespace

bool opens_body(const CommandTable& commands, std::string_view line) {
  try {
    const std::string& name = commands.find(line).command->name;
    return name == "if" || name == "while" || name == "commands" || name == "define" ||
           name == "document";
  } catch (const UnknownCommand&) {
    return false;
  }
}

Shell::Shell(engine::Backends backends, Input user)
    : debugger_(std::move(backends), announcer_), input_(std::move(user)) {
  add_all_commands(commands_);
}

void Shell::dispatch(std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with('#')) return;
  if (line.size() > kMaxLineLength) fail("The command is longer than {} bytes.", kMaxLineLength);
  const auto [command, arguments] = commands_.find(line);
  if (!command->run) return show_help(*this, command->name);
  // A copy, because a command may redefine itself.
  Command::Handler(command->run)(*this, arguments);
}

void Shell::execute(std::string_view line) {
  if (++nesting_ > kMaxNesting) {
    --nesting_;
    fail("Commands are nested more than {} deep.", kMaxNesting);
  }
  const ScopeExit leave([this] { --nesting_; });
  check_interrupt();
  dispatch(line);
  if (may_wait()) serve_stops();
}

void Shell::serve_stops() {
  if (std::exchange(is_serving_stops_, true)) return;
  const ScopeExit done([this] {
    is_serving_stops_ = false;
    stop_being_served_.reset();
    stop_commands_.clear();
  });
  // A loop, since a list that ends in `continue` can go round a million times.
  for (catch_up(*this); !stop_commands_.empty(); catch_up(*this)) {
    const auto [thread, lines] = std::move(stop_commands_.front());
    stop_commands_.pop_front();
    std::optional<SavedFocus> saved;
    if (debugger_.is_running() && debugger_.focus().thread() != thread) {
      saved.emplace(debugger_);
      debugger_.focus().select_thread(thread);
    }
    stop_being_served_ = stop_count_;
    execute(lines);
    stop_being_served_.reset();
  }
}

void Shell::serve_in_background() {
  is_in_background_ = true;
  const ScopeExit done([this] { is_in_background_ = false; });
  serve_stops();
}

void Shell::add_stop_commands(const engine::Thread& thread, Lines lines) {
  stop_commands_.emplace_back(thread, std::move(lines));
}

void Shell::program_resumed() {
  ++stop_count_;
  if (!debugger_.control_settings().is_non_stop) stop_commands_.clear();
}

void Shell::execute_all(Input input) {
  std::swap(input_, input);
  const ScopeExit restore([&] { std::swap(input_, input); });
  while (!has_moved_on()) {
    const std::optional<std::string> line = input_({});
    if (!line) break;
    execute(*line);
  }
}

void Shell::execute(std::string_view line, Input body) {
  std::swap(input_, body);
  const ScopeExit restore([&] { std::swap(input_, body); });
  execute(line);
}

void Shell::execute(const Lines& lines) {
  execute_all([&lines, next = size_t{0}](std::string_view) mutable {
    return next < lines.size() ? std::optional(lines[next++]) : std::nullopt;
  });
}

void Shell::execute_file(const std::string& path) {
  std::ifstream file(path);
  if (file.peek(); file.fail()) fail_with_errno(path);
  unsigned line_number = 0;
  try {
    execute_all([&](std::string_view) { return read_script_line(file, line_number); });
  } catch (const ScriptError&) {
    throw;
  } catch (const Error& error) {
    throw ScriptError(strfmt("{}:{}: {}", path, line_number, error.what()));
  }
}

Shell::Lines Shell::read_body() {
  Lines body;
  for (size_t depth = 1;
       const std::optional<std::string> next = input_(std::string(depth - 1, ' ') + '>');) {
    const std::string_view line = trim(*next);
    if (line == "end" && --depth == 0) return body;
    if (line.empty() || line.starts_with('#')) continue;
    if (opens_body(commands_, line) && ++depth > kMaxNesting) {
      fail("Commands are nested more than {} deep.", kMaxNesting);
    }
    body.emplace_back(line);
  }
  fail("The input ends before the \"end\" of this command.");
}

bool Shell::ask(std::string_view question, bool unattended) {
  const std::string prompt = strfmt("{} (y or {}) ", question, unattended ? "n" : "[n]");
  if (!is_interactive() || !input_is_terminal()) {
    say("{}[answered {}; input not from terminal]", prompt, unattended ? 'Y' : 'N');
    return unattended;
  }
  for (;;) {
    const std::optional<std::string> answer = read_plain_line(prompt);
    check_interrupt();
    if (!answer) return unattended;
    const std::string_view word = trim(*answer);
    if (word.starts_with('y') || word.starts_with('Y')) return true;
    if (word.starts_with('n') || word.starts_with('N') || (word.empty() && !unattended))
      return false;
    say("Please answer y or n.");
  }
}

void Shell::confirm(std::string_view question, std::string_view refusal) {
  if (settings_.confirm && is_interactive() && !ask(question, true)) fail("{}", refusal);
}

void Shell::interrupt() {
  is_interrupted_ = 1;
  debugger_.interrupt();
}

void Shell::terminate(int signal) {
  terminating_signal_ = signal;
  interrupt();
}

void Shell::check_interrupt() {
  if (terminating_signal_ != 0) throw QuitRequest{128 + terminating_signal_};
  if (is_interrupted_ == 0) return;
  forget_interrupt();
  fail("Quit");
}

engine::View Shell::frame_view(std::string_view absent) {
  if (!debugger_.is_running()) fail("{}", absent);
  return debugger_.focus().view();
}

Address Shell::evaluate_address(std::string_view expression) {
  const engine::View view = debugger_.view();
  return values::to_address(values::evaluate(expression, view.context()), view.context());
}

int64_t Shell::evaluate_integer(std::string_view expression) {
  const engine::View view = debugger_.view();
  return values::to_integer(values::evaluate(expression, view.context()), view.context());
}

}  // namespace wavestep::cli
