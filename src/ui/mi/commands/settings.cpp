#include "support/text.h"
#include "ui/cli/completion.h"
#include "ui/mi/commands/commands.h"

namespace wavestep::mi {
namespace {

Tuple gdb_set(Interpreter& mi, Request& request) {
  mi.run_quietly("set " + request.text());
  return {};
}

Tuple gdb_show(Interpreter& mi, Request& request) {
  const std::string line = "show " + request.text();
  const cli::Command& command = *mi.shell().commands().find(line).command;
  if (!command.value) return {{"value", trim(mi.run_quietly(line))}};
  const std::string value = command.value(mi.shell());
  // What has been asked of the GPU may not be in effect: "on (currently disabled)".
  if (!command.name.starts_with("show amdgpu precise-")) return {{"value", value}};
  return {{"value", value.substr(0, value.find(' '))},
          {"verbose", mi.run_quietly(line)},
          {"effective-value", value.ends_with("enabled)") ? "enabled" : "disabled"}};
}

Tuple gdb_version(Interpreter& mi, Request& /*request*/) {
  mi.run_console("show version");
  return {};
}

Tuple gdb_exit(Interpreter& /*mi*/, Request& /*request*/) { throw cli::QuitRequest{}; }

Tuple interpreter_exec(Interpreter& mi, Request& request) {
  const std::string interpreter = request.take("an interpreter");
  if (interpreter != "console")
    request.reject(strfmt("could not find interpreter \"{}\"", interpreter));
  if (!request.has_more()) request.reject("Expected a command.");
  for (const std::string& line : request.take_all()) mi.run_console(line);
  return {};
}

List list_of(std::initializer_list<const char*> words) {
  List list;
  for (const char* word : words) list.add(word);
  return list;
}

Tuple list_features(Interpreter& /*mi*/, Request& /*request*/) {
  return {{"features",
           list_of({"frozen-varobjs", "pending-breakpoints", "thread-info",
                    "data-read-memory-bytes", "breakpoint-notifications", "language-option",
                    "info-gdb-mi-command", "undefined-command-error-code", "exec-run-start-option",
                    "data-disassemble-a-option", "simple-values-ref-types"})}};
}

Tuple list_target_features(Interpreter& mi, Request& /*request*/) {
  List features;
  if (mi.is_asynchronous()) features.add("async");
  return {{"features", features}};
}

Tuple info_command(Interpreter& /*mi*/, Request& request) {
  const std::string name = request.take("a command");
  const bool exists = find_command(name.substr(name.starts_with('-') ? 1 : 0)) != nullptr;
  return {{"command", Tuple{{"exists", exists ? "true" : "false"}}}};
}

Tuple complete(Interpreter& mi, Request& request) {
  constexpr size_t kMostMatches = 200;
  const std::string line = request.take("a line");
  const cli::Completion found = cli::complete(mi.shell(), line);
  const std::string kept = line.substr(0, found.start);
  Tuple results;
  if (!found.words.empty()) results.add("completion", kept + found.common_prefix());
  List matches;
  for (size_t index = 0; index < std::min(found.words.size(), kMostMatches); ++index) {
    matches.add(kept + found.words[index]);
  }
  return results.add("matches", matches)
      .add("max_completions_reached", found.words.size() > kMostMatches ? 1 : 0);
}

Command::Handler turn_on(bool Dialect::* feature) {
  return [=](Interpreter& mi, Request&) {
    mi.dialect().*feature = true;
    return Tuple();
  };
}

Command::Handler always(const Tuple& results) {
  return [=](Interpreter&, Request&) { return results; };
}

}  // namespace

std::optional<Tuple> changed_setting(cli::Shell& shell, std::string_view line) {
  if (line.empty() || line.starts_with('#')) return std::nullopt;
  std::string_view name = shell.commands().find(line).command->name;
  if (take_word(name) != "set") return std::nullopt;
  const auto shown = shell.commands().all().find(strfmt("show {}", name));
  if (shown == shell.commands().all().end() || !shown->second.value) return std::nullopt;
  const std::string value = shown->second.value(shell);
  return Tuple{{"param", name}, {"value", value.substr(0, value.find(" (currently "))}};
}

std::vector<Command> setting_commands() {
  return {
      {"gdb-set", gdb_set},
      {"gdb-show", gdb_show},
      {"gdb-version", gdb_version},
      {"gdb-exit", gdb_exit},
      {"interpreter-exec", interpreter_exec},
      {"complete", complete},
      {"list-features", list_features},
      {"list-target-features", list_target_features},
      {"info-gdb-mi-command", info_command},
      {"fix-multi-location-breakpoint-output", turn_on(&Dialect::lists_locations)},
      {"fix-breakpoint-script-output", turn_on(&Dialect::lists_scripts)},
      // Containers always show their elements, and there are no frame filters to turn on.
      {"enable-pretty-printing", always({})},
      {"enable-frame-filters", always({})},
      {"trace-status", always({{"supported", 0}})},
  };
}

}  // namespace wavestep::mi
