#include "ui/mi/interpreter.h"

#include "support/scope_exit.h"
#include "support/text.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"
#include "ui/mi/render/stops.h"
#include "ui/mi/temporary_focus.h"

namespace wavestep::mi {
namespace {

using engine::Stop;

constexpr std::string_view kPrompt = "(gdb) \n";
constexpr std::string_view kStepEnded = "end-stepping-range";

class UndefinedCommand : public Error {
 public:
  using Error::Error;
};

std::string_view arrival_for(const cli::CommandTable::Match& match) {
  const std::string& name = match.command->name;
  if (name == "finish") return "function-finished";
  const bool has_goal = name == "advance" || (name == "until" && !match.arguments.empty());
  return has_goal ? "location-reached" : kStepEnded;
}

}  // namespace

Interpreter::Interpreter(cli::Shell& shell, Link& link, Dialect dialect, bool is_alone)
    : shell_(shell), link_(link), dialect_(dialect), arrival_(kStepEnded) {
  if (is_alone) capture_.emplace(std::bind_front(&Interpreter::print, this));
  shell_.set_listener(this);
  link_.send(record("=thread-group-added", {{"id", kThreadGroup}}));
}

Interpreter::~Interpreter() { shell_.set_listener(nullptr); }

void Interpreter::begin() {
  if (std::exchange(has_begun_, true)) return;
  tell_news();
  link_.send(kPrompt);
}

bool Interpreter::is_program_running() {
  return debugger().is_running() && debugger().control().is_anything_running();
}

bool Interpreter::is_asynchronous() {
  return shell_.settings().is_mi_async || debugger().control_settings().is_non_stop;
}

void Interpreter::print(cli::Stream stream, std::string_view text) {
  link_.send(record((stream == cli::Stream::Output ? '~' : '&') + c_string(text)));
}

void Interpreter::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    // An interrupt of the running program is answered by its stop.
    if (std::string_view(error.what()) != "Quit" || !is_program_running()) {
      print(cli::Stream::Error, strfmt("{}\n", error.what()));
    }
  }
}

void Interpreter::tell_news() {
  debugger().forget_ended_process();
  if (notifier_.tell_of_process()) tell_of_halted_process();
  notifier_.tell_of_breakpoints();
  notifier_.tell_of_writes();
  notifier_.tell_of_focus();
}

/// One that was attached to has stopped without ever having been resumed.
void Interpreter::tell_of_halted_process() {
  stopped_threads_.clear();
  if (!debugger().is_live() || is_program_running()) return;
  for (const auto& [number, thread] : debugger().process().threads().by_number()) {
    stopped_threads_.insert(number);
  }
  const engine::KnownThread& thread = debugger().focus().thread();
  link_.send(record("*stopped", describe_place(shell_, thread, 0).add("stopped-threads", "all")));
}

void Interpreter::execute(std::string_view line) {
  const bool is_too_long = line.size() > Link::kLongestLine;
  line = trim(line);
  token_ = take_token(line);
  result_class_ = "done";
  const cli::OutputCapture capture(std::bind_front(&Interpreter::print, this));
  const ScopeExit restore([this] { shell_.set_interactive(true); });
  shell_.forget_interrupt();
  try {
    if (is_too_long) fail("The command is longer than {} bytes.", Link::kLongestLine);
    const Tuple results = dispatch(trim(line));
    tell_news();
    answer(result_class_, results);
  } catch (const cli::QuitRequest&) {
    link_.send(record(token_.value_or("") + "^exit"));
    throw;
  } catch (const UndefinedCommand& error) {
    refuse(error, {{"code", "undefined-command"}});
  } catch (const Error& error) {
    refuse(error);
  }
}

Tuple Interpreter::dispatch(std::string_view line) {
  if (!line.starts_with('-')) {
    if (!line.empty()) print(cli::Stream::Error, strfmt("{}\n", line));
    run_console(line);
    return {};
  }
  Request request(line);
  const Command* command = find_command(request.name());
  if (command == nullptr) throw UndefinedCommand("Undefined MI command: " + request.name());
  const TemporaryFocus focus(shell_, request.selection(), command->selects);
  return command->run(*this, request);
}

void Interpreter::answer(std::string_view result_class, const Tuple& results) {
  if (!token_) return;
  const std::string head = strfmt("{}^{}", *std::exchange(token_, {}), result_class);
  link_.send(record(head, results).append(kPrompt));
}

void Interpreter::refuse(const Error& error, const Tuple& more) {
  attempt([this] { tell_news(); });
  if (!token_) return print(cli::Stream::Error, strfmt("{}\n", error.what()));
  answer("error", Tuple{{"msg", error.what()}}.append(more));
}

std::optional<std::string> Interpreter::read_body_line(std::string_view prompt) {
  print(cli::Stream::Output, prompt);
  while (!link_.has_line() && !link_.is_at_end()) {
    link_.receive();
    shell_.check_interrupt();
  }
  return link_.take_line();
}

void Interpreter::run(std::string_view line) {
  if (trim(line).empty() || trim(line).starts_with('#')) return;
  arrival_ = arrival_for(shell_.commands().find(line));
  const ScopeExit restore([this] { arrival_ = kStepEnded; });
  shell_.execute(line, std::bind_front(&Interpreter::read_body_line, this));
}

void Interpreter::run_console(std::string_view line) {
  // A question must not wait on a terminal at which the user has not typed the command.
  shell_.set_interactive(!cli::input_is_terminal());
  line = trim(line);
  if (line.starts_with("server ")) take_word(line);
  try {
    run(line);
  } catch (const Error& error) {
    if (token_) print(cli::Stream::Error, strfmt("{}\n", error.what()));
    throw;
  }
  if (const std::optional<Tuple> setting = changed_setting(shell_, line)) {
    link_.send(record("=cmd-param-changed", *setting));
  }
}

std::string Interpreter::run_quietly(std::string_view line) {
  std::string printed;
  const cli::OutputCapture capture([&](cli::Stream stream, std::string_view text) {
    if (stream == cli::Stream::Error) return print(stream, text);
    printed += text;
  });
  shell_.set_interactive(false);
  is_from_console_ = false;
  const ScopeExit restore([this] { is_from_console_ = true; });
  run(line);
  return printed;
}

bool Interpreter::wants_text_of(const Stop& stop) {
  const auto step = steps_.find(stop.thread);
  return stop.reason != Stop::Reason::StepEnded || step == steps_.end() ||
         step->second.is_from_console;
}

void Interpreter::resumed(const engine::Thread& thread) {
  const bool is_non_stop = debugger().control_settings().is_non_stop;
  const bool is_new = notifier_.tell_of_process();
  notifier_.tell_of_breakpoints();
  if (is_new) stopped_threads_.clear();
  if (is_new || !is_non_stop) steps_.clear();
  steps_[thread] = {arrival_, is_from_console_};

  std::string records = token_ ? record(*token_ + "^running") : "";
  if (!is_non_stop) records += record("*running", {{"thread-id", "all"}});
  std::erase_if(stopped_threads_, [&](int number) {
    const engine::KnownThread* known = debugger().process().threads().find(number);
    if (known == nullptr) return true;
    if (!is_non_stop || !debugger().control().is_running(*known)) return false;
    records += record("*running", {{"thread-id", number}});
    return true;
  });
  if (std::exchange(token_, {})) records += kPrompt;
  link_.send(records);
}

void Interpreter::returned(size_t history_number, const values::Value& value) {
  returned_ = {
      {"gdb-result-var", strfmt("${}", history_number)},
      {"return-value", values::format_value(value, debugger().view().context(),
                                            shell_.settings().print, values::Style::Listing)}};
}

void Interpreter::stopped(const Stop& stop) {
  const bool is_non_stop = debugger().control_settings().is_non_stop;
  const auto step = steps_.extract(stop.thread);
  if (stop.ends_process()) {
    notifier_.tell_of_exit(stop.reason == Stop::Reason::Exited ? std::optional(stop.code)
                                                               : std::nullopt);
  } else {
    if (!is_non_stop) debugger().process().refresh_threads();
    if (stop.reason != Stop::Reason::ThreadExited) {
      stopped_threads_.insert(debugger().process().known(stop.thread).number);
    }
    notifier_.tell_of_process();
    notifier_.tell_of_breakpoints(false);
  }
  notifier_.accept_focus();
  notifier_.accept_writes();  // Made by conditions that call functions.
  link_.send(
      record("*stopped", describe_stop(shell_, stop, step ? step.mapped().arrival : kStepEnded,
                                       std::exchange(returned_, {}))));
  notifier_.tell_of_breakpoints();
  if (has_begun_ && !is_asynchronous()) link_.send(kPrompt);
}

}  // namespace wavestep::mi
