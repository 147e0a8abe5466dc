// Expressions from watches and hovers, and the debug console, which also takes commands.

#include <ranges>

#include "support/scope_exit.h"
#include "support/text.h"
#include "ui/cli/completion.h"
#include "ui/dap/requests/requests.h"
#include "ui/dap/value_tree.h"
#include "values/expression.h"
#include "values/utf8.h"

namespace wavestep::dap {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

cli::Shell::Lines split_lines(std::string_view text) {
  cli::Shell::Lines lines;
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

Json evaluate_expression(Session& session, const FrameName& frame, const Arguments& arguments) {
  const std::string text = arguments.text("expression");
  const std::string context = arguments.text("context", "");
  values::PrintOptions options = brief_options(session, arguments);
  if (context == "clipboard") {
    const unsigned radix = options.output_radix;
    options = session.shell().settings().print;
    options.output_radix = radix;
    options.elements = std::max<uint64_t>(options.elements, kMostItems);
  }

  const engine::View view = session.view(frame);
  const values::Expression expression = values::Expression::parse(text, view.context());
  const bool has_effects = expression.has_effects();
  if (has_effects && context == "hover") fail("A hover neither assigns nor calls.");
  const values::Value value = expression.evaluate(view.context());
  if (has_effects && context == "repl") session.values_changed();

  const Subject subject = has_effects ? fixed_subject(frame, value, view) : subject_of(frame, text);
  Json body = describe_value(session, subject, has_effects ? subject.find(view) : value, view,
                             options, frame.is_on_wave() && !has_effects);
  body["result"] = std::move(body["value"]);
  body.erase("value");
  return body;
}

/// `i` and `n` are commands too, but a variable of the program's comes first.
bool is_command(Session& session, std::string_view line) {
  if (line.find('\n') != std::string_view::npos) return true;
  const std::string_view word = line.substr(0, line.find_first_not_of(kNameLetters));
  const engine::View view = session.debugger().view();
  try {
    const std::optional<values::Value> global = view.context().find_global(word);
    const bool is_variable = view.context().find_local(word) ||
                             (global && global->type()->kind != symbols::TypeKind::Function);
    if (is_variable) {
      values::Expression::parse(line, view.context()).type(view.context());
      return false;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it is no expression.
  }
  try {
    return !word.empty() && session.shell().commands().find(line).command != nullptr;
  } catch (const cli::UnknownCommand&) {
    // "info foo" is a bad command, and "foo" may be a good expression.
    return session.shell().commands().all().contains(word);
  }
}

/// The console follows the editor's choice of frame. Until that changes, `up` has the last word.
void follow_editor(Session& session, const Arguments& arguments) {
  const int id = arguments.natural("frameId", 0);
  if (!session.frames().has(id) || std::exchange(session.console_frame(), id) == id) return;
  const FrameName frame = session.frames()[id];
  session.debugger().focus().select_thread(*frame.thread);
  session.debugger().focus().select_level(frame.level);
}

/// The process, thread and lane that the editor has to be told of when they change.
std::tuple<pid_t, int, unsigned> focus_of(Session& session) {
  if (!session.has_process()) return {};
  const engine::KnownThread& thread = session.debugger().focus().thread();
  return {session.debugger().process().host().pid(), thread.number, thread.lane};
}

Json run_commands(Session& session, const std::string& text) {
  constexpr size_t kLongestResult = 1 << 16;
  std::string result;
  const ScopeExit keep_output([&] { session.outbox().print(result); });
  const ScopeExit refresh(
      [&session, before = focus_of(session), resumes = session.shell().resume_count()] {
        if (session.shell().resume_count() != resumes) return;
        if (focus_of(session) == before) return session.values_changed();
        session.after_response([&session] { session.stops().show_focus("focus", "Paused"); });
      });
  {
    const cli::OutputCapture capture([&](cli::Stream, std::string_view piece) {
      if (result.size() > kLongestResult) session.outbox().print(std::exchange(result, {}));
      result += piece;
    });
    session.shell().execute(split_lines(text));
  }
  if (result.ends_with('\n')) result.pop_back();
  return {{"result", std::exchange(result, {})}, {"variablesReference", 0}};
}

Json evaluate(Session& session, const Arguments& arguments) {
  if (arguments.text("context", "") != "repl")
    return evaluate_expression(session, session.frame_of(arguments), arguments);

  follow_editor(session, arguments);
  const std::string line(trim(arguments.text("expression")));
  if (line.empty() || is_command(session, line)) return run_commands(session, line);
  engine::Debugger& debugger = session.debugger();
  return evaluate_expression(session,
                             debugger.view().has_frame()
                                 ? FrameName{debugger.focus().thread(), debugger.focus().level()}
                                 : FrameName{},
                             arguments);
}

/// The protocol counts columns in units of UTF-16. Gives how many of them were taken.
int take_columns(std::string_view& text, int most) {
  constexpr char32_t kLargestSingleUnit = 0xffff;
  int columns = 0;
  while (columns < most) {
    const std::optional<char32_t> character = values::take_utf8(text);
    if (!character) break;
    columns += *character > kLargestSingleUnit ? 2 : 1;
  }
  return columns;
}

Json completions(Session& session, const Arguments& arguments) {
  constexpr size_t kMostTargets = 500;
  const Client& client = session.client();
  const cli::Shell::Lines lines = split_lines(arguments.text("text") + '\n');
  const size_t row = client.own_line(arguments.natural("line", client.first_line())) - 1;
  if (row >= lines.size()) fail("The text has no such line.");
  std::string_view rest = lines[row];
  const int caret = take_columns(rest, arguments.natural("column") - client.first_column());
  const std::string typed = lines[row].substr(0, lines[row].size() - rest.size());

  follow_editor(session, arguments);
  Json targets = Json::array();
  const auto add = [&](const std::string& command) {
    const cli::Completion found = cli::complete(session.shell(), command + typed);
    if (found.start < command.size()) return;
    std::string_view before = std::string_view(typed).substr(0, found.start - command.size());
    const int start = take_columns(before, caret);
    for (const std::string& word : found.words | std::views::take(kMostTargets)) {
      targets.push_back(
          {{"label", word}, {"start", start + client.first_column()}, {"length", caret - start}});
    }
  };
  add("");
  if (targets.empty() || typed.find(' ') == std::string::npos) add("print ");
  return {{"targets", targets}};
}

}  // namespace

std::vector<Handler> console_requests() {
  return {{"evaluate", evaluate, false, true}, {"completions", completions}};
}

}  // namespace wavestep::dap
