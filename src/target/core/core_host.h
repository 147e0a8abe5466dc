#pragma once

#include <memory>

#include "target/core/core_memory.h"
#include "target/core/host_notes.h"
#include "target/core/remarks.h"

namespace wavestep::target::core {

std::unique_ptr<Host> make_host(HostNotes notes, Remarks remarks, std::string executable,
                                std::shared_ptr<const CoreMemory> memory);

// What both sides answer to a request that a core cannot meet.
[[noreturn]] void refuse_to_run();
[[noreturn]] void refuse_to_write();

}  // namespace wavestep::target::core
