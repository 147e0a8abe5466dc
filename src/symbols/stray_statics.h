#pragma once

#include <map>

#include "symbols/elf_file.h"
#include "symbols/units.h"

namespace wavestep::symbols {

/// By the abstract entry of the function that declares them.
using StrayStatics = std::multimap<DieId, Die>;

/// The `__shared__` variables of functions that were inlined. Older clangs leave them out of the
/// abstract entry, and put them in the function's separate copy or else in an entry without a name.
StrayStatics find_stray_statics(const Units& units, const ElfFile& file);

}  // namespace wavestep::symbols
