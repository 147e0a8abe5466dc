#pragma once

#include "wire/memory_note.h"

// The shim's dealings with the checks.

namespace wavestep::shim {

bool checks_memory();
void send_note(wire::MemoryNote note);
/// Lets a debugger stop this thread, if anything has been found since it last came here.
void heed_findings();

}  // namespace wavestep::shim
