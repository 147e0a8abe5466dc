#pragma once

#include "ui/cli/shell.h"
#include "ui/mi/record.h"

namespace wavestep::mi {

/// There is one process at a time.
inline constexpr const char* kThreadGroup = "i1";

/// `file` and `fullname`. The second is where the file is now, if it can be found.
Tuple describe_file(cli::Shell& shell, const symbols::SourceFile& file);
/// Those and `line`. Nothing for a line that is not known.
Tuple describe_source(cli::Shell& shell, const symbols::SourceLine& source);

struct FrameParts {
  bool level = true;
  bool arguments = true;
};

Tuple describe_frame(cli::Shell& shell, engine::Stack& stack, const engine::Frame& frame,
                     FrameParts parts);

/// `lane-id` if the selected thread is a wave, and `frame` if it is halted.
Tuple describe_focus(cli::Shell& shell);

/// `thread-id`, and for a wave `lane-id`.
Tuple describe_owner(const engine::KnownThread& thread);

}  // namespace wavestep::mi
