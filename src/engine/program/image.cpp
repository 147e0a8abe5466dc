#include "engine/program/image.h"

namespace wavestep::engine {

bool Image::is_system_library() const {
  return role == Role::SystemPage || is_shim() ||
         (role == Role::Library && (name.starts_with("/lib") || name.starts_with("/usr/lib")));
}

bool Image::belongs_to_runtime() const {
  if (role != Role::CodeObject) return false;
  return std::ranges::any_of(module->kernels(), [](const symbols::Kernel& kernel) {
    return kernel.linkage_name.starts_with("__amd_rocclr_");
  });
}

std::optional<symbols::LineEntry> Image::line_at(uint64_t address) const {
  std::optional<symbols::LineEntry> entry = module->line_at(address - bias);
  if (entry) entry->range = entry->range + bias;
  return entry;
}

std::optional<uint64_t> Image::address_of(std::string_view linkage_name) const {
  const symbols::ElfSymbol* symbol = module->find_symbol(linkage_name);
  if (symbol == nullptr || !has_addresses()) return std::nullopt;
  return symbol->address + bias;
}

}  // namespace wavestep::engine
