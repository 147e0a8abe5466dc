#include "ui/cli/command_table.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "ui/cli/missing_commands.h"

namespace wavestep::cli {
namespace {

std::string_view first_word(std::string_view line) {
  if (line.starts_with('!')) return line.substr(0, 1);
  const auto end = std::ranges::find_if(line, [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
  });
  return line.substr(0, end - line.begin());
}

std::string joined(std::string_view parent, std::string_view word) {
  return parent.empty() ? std::string(word) : strfmt("{} {}", parent, word);
}

/// `set p = 1` and `set a[0] += 2` are assignments, whatever settings begin with those letters.
bool is_assignment(std::string_view line) {
  const std::string_view word = first_word(line);
  const std::string_view rest = line.substr(word.size());
  const std::string_view next = trim(rest);
  return word.empty() || (!rest.empty() && rest[0] != ' ' && rest[0] != '\t') ||
         next.starts_with('=') || (next.size() > 1 && next[1] == '=' && std::ispunct(next[0]) != 0);
}

[[noreturn]] void reject(std::string_view parent, std::string_view word) {
  if (const auto missing = missing_command(joined(parent, word), false))
    throw UnknownCommand(*missing);
  const std::string kind = parent.empty() ? "" : strfmt("{} ", parent);
  throw UnknownCommand(strfmt("Undefined {}command: \"{}\".  Try \"{}\".", kind, word,
                              trim(joined("help", parent))));
}

}  // namespace

std::string_view last_word(std::string_view name) { return name.substr(name.rfind(' ') + 1); }

void CommandTable::add(std::string_view topic, std::vector<Command> commands) {
  for (Command& command : commands) {
    command.topic = topic;
    Command& row = commands_[command.name];
    row = std::move(command);
  }
}

std::vector<const Command*> CommandTable::children(std::string_view parent) const {
  const std::string prefix = joined(parent, "");
  std::vector<const Command*> found;
  for (auto row = commands_.lower_bound(prefix);
       row != commands_.end() && row->first.starts_with(prefix); ++row) {
    if (row->first.find(' ', prefix.size()) == std::string::npos) found.push_back(&row->second);
  }
  return found;
}

const Command* CommandTable::find_word(std::string_view parent, std::string_view word) const {
  if (word.empty()) return nullptr;
  std::vector<const Command*> candidates;
  for (const Command* command : children(parent)) {
    if (last_word(command->name) == word) return command;
    if (last_word(command->name).starts_with(word)) candidates.push_back(command);
  }
  for (const Command* command : children(parent)) {
    if (std::ranges::count(command->aliases, word) != 0) return command;
  }
  if (const auto missing = missing_command(joined(parent, word), true))
    throw UnknownCommand(*missing);
  if (candidates.size() <= 1) return candidates.empty() ? nullptr : candidates.front();

  std::vector<std::string_view> names;
  names.reserve(candidates.size());
  for (const Command* command : candidates) names.push_back(last_word(command->name));
  throw UnknownCommand(strfmt("Ambiguous {}command \"{}\": {}.",
                              parent.empty() ? "" : joined(parent, ""), word, join(names, ", ")));
}

CommandTable::Match CommandTable::find(std::string_view line) const {
  Match match{.arguments = trim(line)};
  for (;;) {
    const std::string_view parent =
        match.command != nullptr ? match.command->name : std::string_view();
    const std::string_view word = first_word(match.arguments);
    const bool is_set = parent == "set";
    if (match.command != nullptr &&
        (match.arguments.empty() || (is_set && is_assignment(match.arguments)))) {
      return match;
    }
    // An expression is no abbreviation of a subcommand, nor the start of one: `origin g[0]`.
    if (match.command != nullptr && match.command->completes == Completes::Expression && !is_set) {
      std::string_view rest = match.arguments;
      if (!commands_.contains(joined(parent, take_word(rest)))) return match;
    }
    const Command* next = find_word(parent, word);
    if (next == nullptr) {
      if (match.command != nullptr && match.command->run && !is_set) return match;
      std::string_view rest = match.arguments;
      reject(parent, word.empty() ? take_word(rest) : word);
    }
    match = {next, trim(match.arguments.substr(word.size()))};
  }
}

}  // namespace wavestep::cli
