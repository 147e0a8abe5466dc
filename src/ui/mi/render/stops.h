#pragma once

#include "ui/cli/shell.h"
#include "ui/mi/record.h"

namespace wavestep::mi {

/// The results of `*stopped`. `arrival` is the reason if a step has ended, and `returned` what is
/// known of a function's result.
Tuple describe_stop(cli::Shell& shell, const engine::Stop& stop, std::string_view arrival,
                    const Tuple& returned);

/// `frame`, `thread-id` and `lane-id`, for a halted thread.
Tuple describe_place(cli::Shell& shell, const engine::KnownThread& thread, size_t level);

}  // namespace wavestep::mi
