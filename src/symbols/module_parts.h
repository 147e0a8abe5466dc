#pragma once

#include <unordered_map>

#include <memory>

#include "symbols/call_frames.h"
#include "symbols/code_objects.h"
#include "symbols/module.h"
#include "symbols/scope_reader.h"
#include "symbols/shared_memory.h"

namespace wavestep::symbols {

/// The readers of a module's DWARF. Making them reads almost nothing.
struct DebugInfo {
  DebugInfo(const ElfFile& file, const SymbolTable& symbols)
      : units(file),
        index(units),
        types(index),
        source(file.name()),
        scopes(units, types, symbols, file, source) {}

  Units units;
  NameIndex index;
  TypeReader types;
  SourceText source;
  ScopeReader scopes;
};

/// What is behind a `Module`, whose functions are spread over the module_*.cpp files.
struct Module::Parts {
  explicit Parts(std::unique_ptr<ElfFile> file) : file(std::move(file)) {}

  /// The file itself, unless its DWARF has been moved to another.
  const ElfFile& debug_file() const;
  const SymbolTable& symbols() const;
  DebugInfo& debug() const;
  const CallFrames& call_frames() const;

  std::unique_ptr<ElfFile> file;
  Lazy<AddressRange> extent;
  Lazy<FatBinary> fat_binary;
  Lazy<std::vector<Kernel>> kernels;
  Lazy<SharedMemory> shared_memory;
  std::unordered_map<uint64_t, uint64_t> prologue_ends;  ///< By entry, as far as asked for.

 private:
  Lazy<std::unique_ptr<ElfFile>> separate_debug_file_;
  Lazy<SymbolTable> symbols_;
  Lazy<std::unique_ptr<DebugInfo>> debug_;
  Lazy<CallFrames> call_frames_;
};

}  // namespace wavestep::symbols
