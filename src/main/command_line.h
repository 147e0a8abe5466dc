#pragma once

#include <span>
#include <string>
#include <variant>

#include "main/check_command.h"
#include "main/doctor.h"
#include "main/run_command.h"
#include "ui/cli/session.h"

namespace wavestep {

struct DebugOptions {
  GpuOptions gpu;
  cli::SessionOptions session;
};

struct AdapterOptions {
  GpuOptions gpu;  ///< For what a launch configuration leaves out.
};

/// `--help` or `--version`.
struct TextRequest {
  std::string text;
};

using Request = std::variant<DebugOptions, RunOptions, CheckOptions, DoctorOptions, AdapterOptions,
                             TextRequest>;

/// Throws `Error` for a mistake.
Request parse_command_line(std::span<char*> words);

/// As `--NAME=VALUE` does.
void set_gpu_option(std::string_view name, std::string_view value, GpuOptions& gpu);

}  // namespace wavestep
