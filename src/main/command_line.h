#pragma once

#include <span>
#include <string>
#include <variant>

#include "main/run_command.h"
#include "ui/cli/session.h"

namespace wavestep {

struct DebugOptions {
  GpuOptions gpu;
  cli::SessionOptions session;
};

/// `--help` or `--version`.
struct TextRequest {
  std::string text;
};

/// Throws `Error` for a mistake.
std::variant<DebugOptions, RunOptions, TextRequest> parse_command_line(std::span<char*> words);

}  // namespace wavestep
