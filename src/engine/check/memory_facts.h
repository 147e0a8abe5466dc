#pragma once

#include <memory>

#include "engine/check/untraced_program.h"
#include "findings/memory_facts.h"

namespace wavestep::engine {

/// The program outlives the result.
std::unique_ptr<findings::MemoryFacts> make_memory_facts(UntracedProgram& program);

}  // namespace wavestep::engine
