#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symbols/scope.h"

namespace wavestep::cli {

/// Finds source files, prints their lines, and remembers where `list` is to go on.
class SourceViewer {
 public:
  struct Text {
    std::string path;  ///< Where it was found.
    std::vector<std::string> lines;
  };

  /// Where the file is now, as an absolute path. Nothing if it cannot be found.
  std::optional<std::string> path_of(const symbols::SourceFile& file) const;
  /// Null if the file cannot be found.
  const Text* text_of(const symbols::SourceFile& file);

  /// "12\ttext", as at a stop. The next `list` will be centred on it.
  void show_line(const symbols::SourceLine& source);
  /// Both ends are included. Throws if the file is missing or ends before `first`.
  void list(const symbols::SourceFile& file, unsigned first, unsigned last);

  /// The line that was last shown, which a bare line number refers to.
  const symbols::SourceLine& current() const { return current_; }
  /// The first line of the last listing, unless a line has been shown since.
  std::optional<unsigned> listed_from() const { return listed_from_; }

  std::vector<std::string>& directories();
  std::vector<std::pair<std::string, std::string>>& substitutions();
  /// Forgets the files that have been read, since the program may have been edited and rebuilt.
  void forget() {
    texts_.clear();
    highlighted_.clear();
  }

 private:
  std::vector<std::string> candidates(const symbols::SourceFile& file) const;
  void print(const Text& text, unsigned line);

  std::vector<std::string> directories_;
  std::vector<std::pair<std::string, std::string>> substitutions_;
  std::map<std::string, Text> texts_;
  std::map<const Text*, std::vector<std::string>> highlighted_;
  symbols::SourceLine current_;
  std::optional<unsigned> listed_from_;
};

}  // namespace wavestep::cli
