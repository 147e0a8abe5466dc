#pragma once

#include <optional>
#include <string>
#include <vector>

#include "findings/kind.h"
#include "main/run_command.h"

namespace wavestep {

struct CheckOptions {
  enum class Format { Text, Sarif };

  RunOptions run;
  findings::Kinds kinds = findings::Kinds::all();
  Format format = Format::Text;
  std::optional<std::string> output;
  std::vector<std::string> suppression_files;
};

/// `wavestep check`: runs a program as `run_command` does, and reports its bugs. Gives 1 if there
/// are any, and otherwise ends as the program does.
int check_command(const CheckOptions& options);

}  // namespace wavestep
