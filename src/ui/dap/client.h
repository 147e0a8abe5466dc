#pragma once

#include <map>
#include <string>
#include <vector>

#include "symbols/scope.h"
#include "ui/cli/shell.h"
#include "ui/dap/arguments.h"

namespace wavestep::dap {

/// What the client said of itself in `initialize`, and so how it names lines and files.
class Client {
 public:
  Client() = default;
  explicit Client(const Arguments& initialize);

  bool shows_types() const { return shows_types_; }
  bool takes_invalidations() const { return takes_invalidations_; }
  int first_column() const { return first_column_; }
  int first_line() const { return first_line_; }
  unsigned own_line(int line) const { return static_cast<unsigned>(line) + 1 - first_line_; }
  int clients_line(unsigned line) const { return static_cast<int>(line) - 1 + first_line_; }

  /// Null if the file cannot be found.
  Json describe(cli::Shell& shell, const symbols::SourceFile* file);
  /// The file on this machine that a `Source` stands for.
  std::string path_of(const Arguments& source) const;
  /// The compiler's name for such a file, which a link or a move since the build can make another.
  std::string recorded_path(cli::Shell& shell, const std::string& path);

 private:
  bool shows_types_ = false;
  bool takes_invalidations_ = false;
  bool uses_uris_ = false;
  int first_line_ = 1;
  int first_column_ = 1;
  /// By recorded path. An editor would open a file twice under two names.
  std::map<std::string, std::string> spellings_;
  /// Paths that JSON cannot carry. A `sourceReference` counts these from 1.
  std::vector<std::string> referenced_;
};

}  // namespace wavestep::dap
