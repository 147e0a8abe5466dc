#pragma once

#include <functional>
#include <optional>

#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {

/// Gives nothing where no memory is mapped.
using CodeWords = std::function<std::optional<uint32_t>(uint64_t address)>;

/// Where the arms of a branch join, unoptimised code from clang 17 reloads its spilled VGPRs first
/// and restores EXEC second, so the lanes that come back go on with stale registers. If `in` is
/// such a restore, this makes it repeat the reloads for those lanes.
///
/// Correct code is never changed. The reloads have to be the very target of a branch that is taken
/// with no lane active, where they could serve no purpose as they stand.
void repair_join(Instruction& in, const Arch& arch, const CodeWords& word_at);

}  // namespace wavestep::vgpu
