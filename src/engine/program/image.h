#pragma once

#include <memory>
#include <optional>
#include <string>

#include "symbols/module.h"

namespace wavestep::engine {

/// A module in its place in the program.
struct Image {
  enum class Role {
    Executable,
    Library,
    SystemPage,  ///< The vDSO.
    CodeObject,
    /// GPU code inside a host file that the runtime has not loaded. It has names but no addresses.
    Dormant,
  };

  std::shared_ptr<symbols::Module> module;
  Role role = Role::Library;
  std::string name;  ///< A path, or a code object's URI.
  uint64_t bias = 0;
  uint64_t link_map = 0;  ///< The dynamic linker's record of a host image.

  bool is_gpu() const { return role == Role::CodeObject || role == Role::Dormant; }
  bool has_addresses() const { return role != Role::Dormant; }
  AddressRange extent() const { return module->extent() + bias; }
  /// One that the distribution installed, as opposed to one of the user's.
  bool is_system_library() const;
  /// The library that Wavestep preloads. It wraps HIP's functions, and is none of the user's
  /// concern.
  bool is_shim() const { return name.ends_with("/libwavestep-shim.so"); }
  /// HIP's own copy and fill kernels.
  bool belongs_to_runtime() const;

  // As in `Module`, but taking addresses of the program. Ranges come back as such addresses too.
  std::optional<symbols::LineEntry> line_at(uint64_t address) const;
  const symbols::ElfSymbol* symbol_at(uint64_t address) const {
    return module->symbol_at(address - bias);
  }
  const symbols::Function* function_at(uint64_t address) const {
    return module->function_at(address - bias);
  }
  std::optional<uint64_t> address_of(std::string_view linkage_name) const;
};

using ImagePtr = std::shared_ptr<const Image>;

}  // namespace wavestep::engine
