#pragma once

#include "engine/program/image.h"
#include "findings/memory_facts.h"
#include "symbols/source_text.h"

namespace wavestep::engine {

/// Which of the packed `variables` of one address space the instruction at `pc` can be meant for.
/// Machine code does not say, but a line that reaches that memory only by naming variables does.
findings::Intent read_intent(const Image& image, symbols::SourceText& source, uint64_t pc,
                             AddressSpace space, bool writes,
                             const std::vector<findings::Object>& variables);

}  // namespace wavestep::engine
