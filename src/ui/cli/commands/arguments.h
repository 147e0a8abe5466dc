#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ui/cli/shell.h"

// Forms of argument that several commands take.

namespace wavestep::cli {

/// Numbers and ranges, such as "1 3-5 $n".
class IdList {
 public:
  /// Takes the list from the front of `arguments`.
  static IdList take(Shell& shell, std::string_view& arguments);
  /// Throws if anything follows the list.
  static IdList parse(Shell& shell, std::string_view arguments);

  bool empty() const { return ranges_.empty(); }
  /// An empty list has everything.
  bool has(uint64_t id) const;
  /// In the order given. Throws if there are over a million.
  std::vector<int> ids() const;

 private:
  std::vector<std::pair<int, int>> ranges_;
};

/// Removes `flag` from the front of `arguments`, if it is the first word.
bool take_flag(std::string_view& arguments, std::string_view flag);

/// Words, which quotes may hold together.
std::vector<std::string> split_words(std::string_view arguments);

/// The rest of the line as a path: quotes are optional, and `~/` is the home directory.
std::string path_argument(std::string_view arguments);

/// A case-sensitive search for a POSIX extended regular expression. An empty one finds anything.
std::function<bool(std::string_view)> regex_argument(std::string_view pattern);

/// The line that a bare line number refers to: the last one shown, or else the start of `main`.
symbols::SourceLine current_source(Shell& shell);
engine::LocationSpec location_argument(Shell& shell, std::string_view text);
/// Throws if there are none.
std::vector<engine::CodeLocation> resolve_location(Shell& shell, std::string_view text);

/// By number. A copy, since commands applied to them may change the table.
std::vector<engine::KnownThread> live_threads(engine::Debugger& debugger);

/// The command of `thread apply` or `lane apply`, and the flags before it.
struct AppliedCommand {
  std::string_view line;
  bool is_quiet = false;
  bool continues = false;  ///< After an error, which is shown.
  bool is_silent = false;  ///< About errors and empty output.

  static AppliedCommand parse(std::string_view arguments, std::string_view expected_after);
  void run(Shell& shell, std::string_view heading) const;
};

/// Puts the focus back where it was, if that still exists.
class SavedFocus {
 public:
  explicit SavedFocus(engine::Debugger& debugger);
  SavedFocus(const SavedFocus&) = delete;
  SavedFocus& operator=(const SavedFocus&) = delete;
  ~SavedFocus();

 private:
  engine::Debugger& debugger_;
  engine::KnownThread thread_;
  size_t level_;
};

}  // namespace wavestep::cli
