#pragma once

#include <sys/user.h>

#include "support/bytes.h"
#include "support/dwarf_registers.h"

// Where the structures of ptrace and of core files have a register. Empty if it is not in that set.

namespace wavestep::target {

ByteSpan bytes_in(user_regs_struct& registers, RegisterId id);
ByteSpan bytes_in(user_fpregs_struct& registers, RegisterId id);

}  // namespace wavestep::target
