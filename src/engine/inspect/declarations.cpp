#include "engine/inspect/declarations.h"

#include <algorithm>
#include <tuple>

#include "support/format.h"
#include "values/print.h"

namespace wavestep::engine {
namespace {

using symbols::NameFilter;
using symbols::NameKind;
using Declarations = std::vector<Declaration>;

void add_functions(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const symbols::Function* function : module.list_functions(wanted)) {
    if (function->is_launch_stub || function->is_inlined()) continue;
    const bool has_parameters = function->signature != function->name;
    const std::string text = has_parameters
                                 ? values::type_name(function->type->target, function->signature)
                                 : values::type_name(function->type, function->name);
    all.push_back({function->name, function->declared, function->type,
                   strfmt("{}{};", function->is_external ? "" : "static ", text)});
  }
}

void add_variables(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const symbols::Variable* variable : module.list_variables(wanted)) {
    all.push_back({variable->qualified_name, variable->declared, variable->type,
                   strfmt("{}{};", variable->is_external ? "" : "static ",
                          values::type_name(variable->type, variable->qualified_name))});
  }
}

void add_types(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const auto& [type, where] : module.list_types(wanted)) {
    const bool is_typedef = type->kind == symbols::TypeKind::Typedef;
    all.push_back({type->name, where, type,
                   is_typedef ? strfmt("typedef {};", values::type_name(type->target, type->name))
                              : type->name + (where.file != nullptr ? ";" : "")});
  }
}

auto order_of(const Declaration& declaration) {
  const symbols::SourceFile* file = declaration.where.file;
  return std::tuple(file != nullptr ? std::string_view(file->name) : std::string_view(),
                    std::string_view(declaration.name), declaration.where.line,
                    std::string_view(declaration.text));
}

}  // namespace

Declarations list_declarations(const Program& program, NameKind kind, const NameFilter& wanted) {
  const auto add = kind == NameKind::Function   ? add_functions
                   : kind == NameKind::Variable ? add_variables
                                                : add_types;
  Declarations all;
  for (const ImagePtr& image : program.images()) {
    if (!image->is_system_library()) add(*image->module, wanted, all);
  }
  std::ranges::sort(all, {}, order_of);
  all.erase(std::ranges::unique(all, {}, order_of).begin(), all.end());
  return all;
}

std::map<uint64_t, unsigned> list_lines(const Program& program, std::string_view file) {
  std::map<uint64_t, unsigned> starts;
  for (const ImagePtr& image : program.images()) {
    if (!image->has_addresses() || image->is_system_library()) continue;
    const auto files = image->module->find_source_files(file);
    for (const symbols::ElfSymbol& symbol : image->module->symbols()) {
      if (files.empty() || !symbol.is_code() || symbol.is_launch_stub()) continue;
      const AddressRange code =
          AddressRange{symbol.address, symbol.address + symbol.size} + image->bias;
      for (uint64_t address = code.begin; address < code.end;) {
        const std::optional<symbols::LineEntry> entry = image->line_at(address);
        if (!entry || entry->source.file == nullptr) break;
        if (std::ranges::count(files, entry->source.file->path, &symbols::SourceFile::path) != 0) {
          starts.emplace(address, entry->source.line);
        }
        address = std::max(entry->range.end, address + 1);
      }
    }
  }
  return starts;
}

std::vector<PlainSymbol> list_plain_symbols(const Program& program, NameKind kind,
                                            const NameFilter& wanted) {
  using Kind = symbols::ElfSymbol::Kind;
  if (kind == NameKind::Type) return {};
  const Kind sought = kind == NameKind::Function ? Kind::Function : Kind::Object;
  std::vector<PlainSymbol> all;
  for (const ImagePtr& image : program.images()) {
    if (image->is_system_library() || image->belongs_to_runtime()) continue;
    for (const symbols::ElfSymbol& symbol : image->module->symbols()) {
      if (symbol.kind != sought || symbol.is_launch_stub() || !wanted(symbol.name())) continue;
      const bool is_described = symbol.is_code()
                                    ? image->module->function_at(symbol.address) != nullptr
                                    : image->module->find_variable(symbol.name()) != nullptr;
      if (!is_described) all.push_back({symbol.address + image->bias, symbol.name()});
    }
  }
  return all;
}

}  // namespace wavestep::engine
