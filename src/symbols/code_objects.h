#pragma once

#include <deque>
#include <vector>

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

namespace wavestep::symbols {

struct FatBinary {
  std::vector<EmbeddedCodeObject> code_objects;
  std::deque<Bytes> uncompressed;
};

/// The code objects in a host file's offload bundles, up to the first damage.
FatBinary read_fat_binary(const ElfFile& file);

/// The kernels of a code object, from its metadata note.
std::vector<Kernel> read_kernels(const ElfFile& file, const SymbolTable& symbols);

}  // namespace wavestep::symbols
