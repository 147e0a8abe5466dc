#pragma once

#include "engine/process/process.h"

namespace wavestep::engine {

/// The start of a thread's block of an image's thread-local variables, if it has been made.
std::optional<uint64_t> thread_local_block(Process& process, const Thread& thread,
                                           const Image& image);

}  // namespace wavestep::engine
