#pragma once

#include "vgpu/check/memory/register_shadow.h"

namespace wavestep::vgpu {

/// Gives the registers the unknown bits that they will have after an instruction, and tells if it
/// must not have had any. What a load brings is left to the caller, and is known until then.
Use propagate(Execution& x, const Instruction& in, RegisterShadow& registers);

/// Marks what a load fills with one dword, or less, from memory.
void mark_loaded(const Access& access, unsigned dword, const Marks& loaded,
                 RegisterShadow& registers);
/// One dword, or less, of what a store takes from the registers.
Marks marks_of_stored(const Access& access, unsigned dword, const RegisterShadow& registers);

}  // namespace wavestep::vgpu
