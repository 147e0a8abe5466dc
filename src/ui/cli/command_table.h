#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace wavestep::cli {

class Shell;

enum class Completes { Nothing, Location, Expression, File, Command };

/// One row of the table that dispatch, completion, `help` and the command reference all read.
struct Command {
  using Handler = std::function<void(Shell&, std::string_view arguments)>;
  enum class Repeat { No, Yes, WithoutArguments };

  std::string name;  ///< All its words: "info threads".
  Handler run;       ///< May be empty if it has subcommands.
  std::string usage;
  std::string summary;
  std::string example;  ///< One or more lines, as they would be typed.
  /// Other spellings of the last word, including prefixes that would be ambiguous.
  std::vector<std::string> aliases;
  Completes completes = Completes::Nothing;
  Repeat repeat = Repeat::No;  ///< What an empty line does after it.
  std::string topic;
  /// For a `show` command: the setting alone, as `set` takes it.
  std::function<std::string(Shell&)> value;
};

/// A command that does not exist, as opposed to one that failed.
class UnknownCommand : public Error {
 public:
  using Error::Error;
};

class CommandTable {
 public:
  struct Match {
    const Command* command = nullptr;
    std::string_view arguments;
  };

  /// Replaces any command of the same name.
  void add(std::string_view topic, std::vector<Command> commands);

  /// Follows the words of `line`, each of which may be cut short while it stays unambiguous.
  Match find(std::string_view line) const;
  /// The commands one word longer than `parent`, which is empty for the top level.
  std::vector<const Command*> children(std::string_view parent) const;
  const std::map<std::string, Command, std::less<>>& all() const { return commands_; }

 private:
  const Command* find_word(std::string_view parent, std::string_view word) const;

  std::map<std::string, Command, std::less<>> commands_;
};

/// The last word of a command's name.
std::string_view last_word(std::string_view name);

}  // namespace wavestep::cli
