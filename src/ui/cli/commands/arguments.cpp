#include "ui/cli/commands/arguments.h"

#include <regex.h>

#include <array>
#include <cstdlib>

#include "support/text.h"

namespace wavestep::cli {
namespace {

bool looks_like_id(std::string_view word) {
  return !word.empty() && (word[0] == '$' || (word[0] >= '0' && word[0] <= '9'));
}

int id_in(Shell& shell, std::string_view word) {
  if (word.starts_with('$')) return static_cast<int>(shell.evaluate_integer(word));
  const std::optional<int> id = parse_decimal<int>(word);
  if (!id) fail("Invalid number \"{}\".", word);
  return *id;
}

}  // namespace

IdList IdList::take(Shell& shell, std::string_view& arguments) {
  IdList list;
  while (looks_like_id(arguments)) {
    const std::string_view word = take_word(arguments);
    const size_t dash = word.find('-');
    const int first = id_in(shell, word.substr(0, dash));
    const int last = dash == std::string_view::npos ? first : id_in(shell, word.substr(dash + 1));
    if (first < 0 || last < first) fail("inverted range");
    list.ranges_.emplace_back(first, last);
  }
  return list;
}

IdList IdList::parse(Shell& shell, std::string_view arguments) {
  IdList list = take(shell, arguments);
  if (!arguments.empty()) fail("Args must be numbers or '$' variables.");
  return list;
}

bool IdList::has(uint64_t id) const {
  return empty() || std::ranges::any_of(ranges_, [&](const auto& range) {
           return std::cmp_less_equal(range.first, id) && std::cmp_less_equal(id, range.second);
         });
}

std::vector<int> IdList::ids() const {
  constexpr size_t kMaxIds = 1'000'000;
  std::vector<int> all;
  for (const auto& [first, last] : ranges_) {
    if (all.size() + (last - first) >= kMaxIds) fail("The list has more than {} numbers.", kMaxIds);
    for (int64_t id = first; id <= last; ++id) all.push_back(static_cast<int>(id));
  }
  return all;
}

bool take_flag(std::string_view& arguments, std::string_view flag) {
  std::string_view rest = arguments;
  if (take_word(rest) != flag) return false;
  arguments = rest;
  return true;
}

std::vector<std::string> split_words(std::string_view arguments) {
  std::vector<std::string> words;
  while (!(arguments = trim(arguments)).empty()) {
    size_t end = 0;
    for (; end < arguments.size() && kBlanks.find(arguments[end]) == std::string_view::npos;
         ++end) {
      if (arguments[end] != '"' && arguments[end] != '\'') continue;
      end = arguments.find(arguments[end], end + 1);
      if (end == std::string_view::npos) fail("Unterminated quote in \"{}\".", arguments);
    }
    words.emplace_back(arguments.substr(0, end));
    arguments.remove_prefix(end);
  }
  return words;
}

std::string path_argument(std::string_view arguments) {
  std::string path(unquote(arguments));
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) path.replace(0, 1, home);
  return path;
}

std::function<bool(std::string_view)> regex_argument(std::string_view pattern) {
  constexpr size_t kLongestPattern = 1024;
  if (pattern.size() > kLongestPattern)
    fail("The pattern is longer than {} bytes.", kLongestPattern);
  auto compiled = std::make_unique<regex_t>();
  if (const int error =
          regcomp(compiled.get(), std::string(pattern).c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    fail("Invalid regexp ({}): {}", reason.data(), pattern);
  }
  const std::shared_ptr<regex_t> shared(compiled.release(), [](regex_t* regex) {
    regfree(regex);
    delete regex;
  });
  return [shared](std::string_view text) {
    return regexec(shared.get(), std::string(text).c_str(), 0, nullptr, 0) == 0;
  };
}

symbols::SourceLine current_source(Shell& shell) {
  const symbols::SourceLine& shown = shell.sources().current();
  const auto has_file = [&](const engine::ImagePtr& image) {
    return !image->module->find_source_files(shown.file->path).empty();
  };
  // It may be of a library that is gone with its process.
  if (shown.file != nullptr && std::ranges::any_of(shell.debugger().program().images(), has_file))
    return shown;
  engine::Resolver main(engine::FunctionSpec{.name = "::main"});
  for (const engine::CodeLocation& location : main.resolve(shell.debugger().program())) {
    if (location.site.source.file != nullptr) return location.site.source;
  }
  fail("No symbol table is loaded.  Use the \"file\" command.");
}

engine::LocationSpec location_argument(Shell& shell, std::string_view text) {
  engine::Debugger& debugger = shell.debugger();
  if (text.empty()) {
    const engine::View view = shell.frame_view("No default breakpoint location now selected.");
    return engine::address_spec(debugger.program(), view.frame().pc());
  }
  const auto evaluate = [&](std::string_view expression) {
    return shell.evaluate_address(expression).offset;
  };
  return engine::parse_location(
      text, debugger.program(), [&] { return current_source(shell); }, evaluate);
}

std::vector<engine::CodeLocation> resolve_location(Shell& shell, std::string_view text) {
  const engine::Program& program = shell.debugger().program();
  engine::Resolver resolver(location_argument(shell, text));
  std::vector<engine::CodeLocation> locations = resolver.resolve(program);
  if (locations.empty()) fail("{}", resolver.explain_absence(program));
  return locations;
}

std::vector<engine::KnownThread> live_threads(engine::Debugger& debugger) {
  std::vector<engine::KnownThread> threads;
  if (!debugger.is_running()) return threads;
  engine::Process& process = debugger.process();
  process.refresh_threads();
  for (const auto& [number, thread] : process.threads().by_number()) {
    if (thread.is_wave() || process.is_alive(thread)) threads.push_back(thread);
  }
  return threads;
}

AppliedCommand AppliedCommand::parse(std::string_view arguments, std::string_view expected_after) {
  AppliedCommand command;
  for (;;) {
    if (take_flag(arguments, "-q")) {
      command.is_quiet = true;
    } else if (take_flag(arguments, "-c")) {
      command.continues = true;
    } else if (take_flag(arguments, "-s")) {
      command.is_silent = true;
    } else {
      break;
    }
  }
  take_flag(arguments, "--");
  if (arguments.empty()) fail("Please specify a command at the end of '{}'", expected_after);
  command.line = arguments;
  return command;
}

void AppliedCommand::run(Shell& shell, std::string_view heading) const {
  shell.check_interrupt();
  const std::string title = is_quiet ? "" : strfmt("\n{}:\n", heading);
  const OutputHeading pending(is_silent ? title : "");
  if (!is_silent) write_output(title);
  try {
    shell.execute(line);
  } catch (const Error& error) {
    if (!continues && !is_silent) throw;
    if (!is_silent) say("{}", error.what());
  }
}

SavedFocus::SavedFocus(engine::Debugger& debugger)
    : debugger_(debugger), thread_(debugger.focus().thread()), level_(debugger.focus().level()) {}

SavedFocus::~SavedFocus() {
  if (!debugger_.is_running() || !debugger_.process().is_alive(thread_)) return;
  debugger_.focus().select_thread(thread_);
  debugger_.focus().select_lane(thread_.lane);
  debugger_.focus().select_level(level_);
}

}  // namespace wavestep::cli
