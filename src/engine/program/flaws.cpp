#include "engine/program/flaws.h"

#include <elf.h>

#include <cstring>

#include "support/format.h"
#include "support/target_id.h"

namespace wavestep::engine {
namespace {

/// Linkers put the section headers last, so they are the first thing to go.
bool is_cut_short(const symbols::Module& module) {
  Elf64_Ehdr header{};
  const ByteView image = module.image();
  std::memcpy(&header, image.data(), std::min(image.size(), sizeof header));
  return header.e_shoff > image.size() ||
         uint64_t{header.e_shnum} * header.e_shentsize > image.size() - header.e_shoff;
}

bool has_unreadable_gpu_code(const Program& program) {
  const symbols::Module& host = *program.executable()->module;
  if (!host.section_range(".hip_fatbin")) return false;
  const auto embedded = host.embedded_code_objects();
  const auto wanted = std::ranges::count_if(embedded, [&](const symbols::EmbeddedCodeObject& code) {
    return can_run(program.gpu_architecture(), code.target_id);
  });
  const auto readable = std::ranges::count_if(program.images(), [](const ImagePtr& image) {
    return image->is_gpu() && !is_cut_short(*image->module);
  });
  return embedded.empty() || readable < wanted;
}

/// Only the entry points are tried, because reading all of it would take long.
bool has_unreadable_dwarf(const ImagePtr& image) {
  const symbols::Module& module = *image->module;
  const auto is_described = [&](uint64_t entry) {
    return module.function_at(entry) != nullptr && module.line_at(entry);
  };
  if (!module.has_debug_info()) return false;
  if (const symbols::ElfSymbol* main = module.find_symbol("main"))
    return !is_described(main->address);
  return !module.kernels().empty() &&
         std::ranges::none_of(module.kernels(), is_described, &symbols::Kernel::entry);
}

}  // namespace

std::optional<std::string> damage_in(const Program& program) {
  const std::string& path = program.path();
  if (is_cut_short(*program.executable()->module)) {
    return strfmt("{} is truncated, and has lost its symbols and debug information.", path);
  }
  if (has_unreadable_gpu_code(program)) return strfmt("The GPU code in {} is damaged.", path);
  if (std::ranges::any_of(program.images(), has_unreadable_dwarf)) {
    return strfmt(
        "The debug information in {} is damaged, or covers only part of it. "
        "What -gsplit-dwarf puts in other files is not read.",
        path);
  }
  return std::nullopt;
}

std::optional<std::string> worst_flaw(const Program& program) {
  if (std::optional<std::string> damage = damage_in(program)) return damage;
  if (std::ranges::none_of(program.images(),
                           [](const ImagePtr& image) { return image->module->has_debug_info(); })) {
    return strfmt("No debug information in {}; build it with -g for source lines and variables.",
                  program.path());
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
