#include "engine/breakpoints/resolver.h"

#include <algorithm>

#include "engine/breakpoints/hip_errors.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

using symbols::CodeSite;

bool knows_file(const Program& program, const std::string& file) {
  return std::ranges::any_of(program.images(), [&](const ImagePtr& image) {
    return !image->module->find_source_files(file).empty();
  });
}

bool is_in_file(const CodeSite& site, const symbols::Module& module, const std::string& file) {
  return site.source.file != nullptr &&
         std::ranges::any_of(module.find_source_files(file),
                             [&](const symbols::SourceFile* source) {
                               return source->path == site.source.file->path;
                             });
}

/// Whether a symbol has a scope that the user did not type.
bool needs_more_scope(const CodeSite& site, std::string_view name) {
  if (site.symbol == nullptr || site.symbol->linkage_name == name) return false;
  const std::string full = symbols::demangle_without_parameters(site.symbol->linkage_name);
  if (name.starts_with("::")) name.remove_prefix(2);
  return !full.starts_with(name.substr(0, name.find_first_of("(<"))) ||
         full.find("::", name.size()) < full.find('<');
}

bool is_kernel(const CodeSite& site) { return site.symbol != nullptr && site.symbol->is_kernel; }

CodeSite site_at(const symbols::Module& module, uint64_t address) {
  const std::optional<symbols::LineEntry> line = module.line_at(address);
  return {.address = address,
          .function = module.innermost_function_at(address),
          .symbol = module.symbol_at(address),
          .source = line && line->source.line != 0 ? line->source : symbols::SourceLine{}};
}

}  // namespace

std::vector<CodeLocation> Resolver::resolve(const Program& program) {
  return std::visit([&](const auto& spec) { return find(spec, program); }, spec_);
}

std::vector<CodeLocation> Resolver::find(const LineSpec& spec, const Program& program) {
  std::vector<std::pair<ImagePtr, const symbols::LineSites*>> answers;
  bool is_hip_source = false;
  for (const ImagePtr& image : program.images()) {
    const auto [entry, is_new] = lines_.try_emplace(image->module.get());
    symbols::LineSites& found = entry->second;
    if (is_new) {
      found = image->module->find_line(spec.file, spec.line);
      std::erase_if(found.sites, [](const CodeSite& site) { return site.is_launch_stub(); });
    }
    if (!found.file_is_known) continue;
    is_hip_source |= image->is_gpu() || !image->module->embedded_code_objects().empty();
    if (!found.sites.empty()) answers.emplace_back(image, &found);
  }

  // What looks like a gap between functions to one compilation may be code in the other.
  const auto slides_out = [](const auto& answer) { return !answer.second->is_within_function; };
  if (is_hip_source || !std::ranges::all_of(answers, slides_out))
    std::erase_if(answers, slides_out);

  unsigned nearest = ~0U;
  for (const auto& [image, found] : answers) nearest = std::min(nearest, found->line);
  std::vector<CodeLocation> locations;
  for (const auto& [image, found] : answers) {
    if (found->line != nearest) continue;
    for (const CodeSite& site : found->sites) locations.push_back({image, site});
  }
  return locations;
}

const std::vector<CodeSite>& Resolver::functions_in(const Image& image, const FunctionSpec& spec) {
  const auto [entry, is_new] = functions_.try_emplace(image.module.get());
  if (!is_new || image.belongs_to_runtime() || image.is_shim()) return entry->second;
  for (const symbols::FunctionMatch& match : image.module->find_functions(spec.name)) {
    const CodeSite& site = match.after_prologue;
    // The launch stub has its kernel's name. It can still be had by its own.
    if (site.is_launch_stub() && spec.name.find("__device_stub__") == std::string::npos) continue;
    if (!spec.file.empty() && !is_in_file(site, *image.module, spec.file)) continue;
    // The runtime brings a whole compiler along, which has a `run` and a `scale` in some class.
    if (image.role == Image::Role::Library && site.function == nullptr &&
        needs_more_scope(site, spec.name)) {
      continue;
    }
    entry->second.push_back(site);
  }
  return entry->second;
}

std::vector<CodeLocation> Resolver::find(const FunctionSpec& spec, const Program& program) {
  std::vector<CodeLocation> locations;
  const auto search = [&](auto is_wanted) {
    for (const ImagePtr& image : program.images()) {
      if (!is_wanted(*image)) continue;
      for (const CodeSite& site : functions_in(*image, spec)) locations.push_back({image, site});
    }
  };

  search(
      [](const Image& image) { return image.is_gpu() || image.role == Image::Role::Executable; });
  // A kernel may well be called `step` or `index`, like a function of the C library.
  if (std::ranges::any_of(locations, is_kernel, &CodeLocation::site)) return locations;
  const bool has_match = !locations.empty();
  search([&](const Image& image) {
    return image.role == Image::Role::Library && (!has_match || image.module->has_debug_info());
  });
  return locations;
}

std::vector<CodeLocation> Resolver::find(const AddressSpec& spec, const Program& program) {
  if (!spec.module) return {{.site = {.address = spec.address}}};
  const CodeSite site = site_at(*spec.module, spec.address);
  std::vector<CodeLocation> locations;
  for (const ImagePtr& image : program.images()) {
    if (image->module == spec.module) locations.push_back({image, site});
  }
  return locations;
}

const std::vector<CodeSite>& Resolver::kernels_in(const Image& image) {
  const symbols::Module& module = *image.module;
  const auto [entry, is_new] = functions_.try_emplace(&module);
  if (!is_new || image.belongs_to_runtime()) return entry->second;
  for (const symbols::ElfSymbol& symbol : module.symbols()) {
    if (!symbol.is_kernel || !symbol.is_code()) continue;
    CodeSite site = site_at(module, module.skip_prologue(symbol.address));
    if (site.function != nullptr) site.function = site.function->outermost();
    entry->second.push_back(site);
  }
  return entry->second;
}

std::vector<CodeLocation> Resolver::find(const KernelSpec& spec, const Program& program) {
  std::vector<CodeLocation> locations;
  for (const ImagePtr& image : program.images()) {
    if (!image->is_gpu()) continue;
    for (const CodeSite& site :
         spec.name.empty() ? kernels_in(*image) : functions_in(*image, {.name = spec.name})) {
      const bool is_inlined = site.function != nullptr && site.function->is_inlined();
      if (is_kernel(site) && !is_inlined) locations.push_back({image, site});
    }
  }
  return locations;
}

std::vector<CodeLocation> Resolver::find(const HipFunctionsSpec& /*spec*/, const Program& program) {
  std::vector<CodeLocation> locations;
  for (const ImagePtr& image : program.images()) {
    if (!image->is_shim() && !is_hip_library(*image)) continue;
    for (const symbols::ElfSymbol& symbol : image->module->symbols()) {
      if (symbol.kind == symbols::ElfSymbol::Kind::Function && symbol.is_global &&
          reports_hip_errors(symbol.linkage_name)) {
        locations.push_back({image, {.address = symbol.address, .symbol = &symbol}});
      }
    }
  }
  return locations;
}

bool Resolver::is_imported(const Program& program) const {
  const auto* function = std::get_if<FunctionSpec>(&spec_);
  if (function == nullptr || program.executable() == nullptr) return false;
  return std::ranges::any_of(
      program.executable()->module->symbols(), [&](const symbols::ElfSymbol& symbol) {
        const std::string_view name = symbol.linkage_name.substr(0, symbol.linkage_name.rfind('@'));
        return symbol.kind == symbols::ElfSymbol::Kind::PltStub &&
               symbols::demangle_without_parameters(name) == function->name;
      });
}

std::string Resolver::explain_absence(const Program& program) const {
  if (program.executable() == nullptr)
    return "No symbol table is loaded.  Use the \"file\" command.";
  if (const auto* kernel = std::get_if<KernelSpec>(&spec_)) {
    return strfmt("Kernel \"{}\" not defined.", kernel->name);
  }
  const auto* line = std::get_if<LineSpec>(&spec_);
  const auto* function = std::get_if<FunctionSpec>(&spec_);
  if (line == nullptr && function == nullptr) return "The code at that address is not loaded.";

  const std::string& file = line != nullptr ? line->file : function->file;
  if (!file.empty() && !knows_file(program, file)) return strfmt("No source file named {}.", file);
  if (line != nullptr) {
    return strfmt("No compiled code for line {} in file \"{}\".", line->line, file);
  }
  if (file.empty()) return strfmt("Function \"{}\" not defined.", function->name);
  return strfmt("Function \"{}\" not defined in \"{}\".", function->name, file);
}

}  // namespace wavestep::engine
