#pragma once

namespace wavestep::shim {

/// Completes the log's steps for the packets that this thread has reserved, and by now filled in.
void copy_written_packets();

}  // namespace wavestep::shim
