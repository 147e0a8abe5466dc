// Looking names up, and listing them.

#include <set>

#include "symbols/module_parts.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

using Kind = NameIndex::Kind;

Die find_entry(DebugInfo& debug, Kind kind, std::string_view name, std::optional<uint64_t> near) {
  if (name.starts_with("::")) return debug.index.find(kind, name.substr(2));
  const Scope* scope = near && kind != Kind::Variable ? debug.scopes.scope_at(*near) : nullptr;
  if (scope != nullptr) {
    if (const Die local = debug.scopes.find_local_name(*scope->function, kind, name)) return local;
  }
  return debug.index.find(kind, name, near ? debug.units.at_address(*near) : nullptr);
}

/// Visits the symbols of functions that have debug information, once for each address.
template <class Visit>
void for_each_function(const Module& module, const Units& units, const NameFilter& wanted,
                       Visit visit) {
  std::optional<uint64_t> previous;
  for (const ElfSymbol& symbol : module.symbols()) {
    if (!symbol.is_code() || symbol.address == previous) continue;
    if (units.at_address(symbol.address) == nullptr) continue;
    if (symbol.linkage_name.find(".cold") != std::string_view::npos) continue;
    std::string name =
        demangle_without_parameters(symbol.linkage_name.substr(0, symbol.linkage_name.find('.')));
    if (!wanted(name)) continue;
    previous = symbol.address;
    visit(symbol, std::move(name));
  }
}

}  // namespace

const Variable* Module::find_variable(std::string_view name, std::optional<uint64_t> near) const {
  const Die die = find_entry(parts_->debug(), Kind::Variable, name, near);
  ScopeReader& scopes = parts_->debug().scopes;
  return die ? scopes.global_variable(die) : scopes.global_dynamic_shared(name);
}

const Type* Module::find_type(std::string_view name, std::optional<uint64_t> near) const {
  const Die die = find_entry(parts_->debug(), Kind::Type, name, near);
  return die ? parts_->debug().types.read(die) : nullptr;
}

std::optional<EnumeratorMatch> Module::find_enumerator(std::string_view name,
                                                       std::optional<uint64_t> near) const {
  if (const Die die = find_entry(parts_->debug(), Kind::Enumerator, name, near)) {
    return EnumeratorMatch{parts_->debug().types.read(die.parent()),
                           static_cast<int64_t>(die.number(DW_AT_const_value).value_or(0))};
  }
  // Even a plain enum's name may be used as a scope.
  const NameParts parts = split_name(name);
  const Type* type = parts.enclosing().empty() ? nullptr : find_type(parts.enclosing(), near);
  if (type == nullptr) return std::nullopt;
  for (const Enumerator& enumerator : type->stripped()->body().enumerators) {
    if (enumerator.name == parts.components.back()) return EnumeratorMatch{type, enumerator.value};
  }
  return std::nullopt;
}

bool Module::has_namespace(std::string_view name) const {
  return static_cast<bool>(find_entry(parts_->debug(), Kind::Namespace, name, std::nullopt));
}

std::vector<Import> Module::imports_at(uint64_t address) const {
  std::vector<Import> imports;
  if (const Scope* scope = scope_at(address)) {
    const Function& function = *scope->function;
    ScopeReader::collect_imports(function.unit->root(), function.enclosing_name, imports);
  }
  return imports;
}

std::vector<std::string> Module::list_names(NameKind kind, const NameFilter& wanted) const {
  const DebugInfo& debug = parts_->debug();
  std::set<std::string> names;
  if (kind == NameKind::Function) {
    for_each_function(*this, debug.units, wanted,
                      [&](const ElfSymbol&, std::string name) { names.insert(std::move(name)); });
  } else {
    debug.index.for_each(kind == NameKind::Type ? Kind::Type : Kind::Variable, wanted,
                         [&](Die, const std::string& name) { names.insert(name); });
  }
  return {names.begin(), names.end()};
}

std::vector<const Function*> Module::list_functions(const NameFilter& wanted) const {
  std::vector<const Function*> functions;
  for_each_function(*this, parts_->debug().units, wanted, [&](const ElfSymbol& symbol, auto&&) {
    if (const Function* function = function_at(symbol.address)) functions.push_back(function);
  });
  return functions;
}

std::vector<const Variable*> Module::list_variables(const NameFilter& wanted) const {
  DebugInfo& debug = parts_->debug();
  std::vector<const Variable*> variables;
  std::set<std::pair<std::string, const SourceFile*>> seen;
  debug.index.for_each(Kind::Variable, wanted, [&](Die die, const std::string& name) {
    if (!seen.emplace(name, debug.units.declaration_of(die).file).second) return;
    variables.push_back(debug.scopes.global_variable(die));
  });
  return variables;
}

std::vector<std::pair<const Type*, SourceLine>> Module::list_types(const NameFilter& wanted) const {
  DebugInfo& debug = parts_->debug();
  std::vector<std::pair<const Type*, SourceLine>> types;
  std::set<std::pair<std::string, const SourceFile*>> seen;
  debug.index.for_each(Kind::Type, wanted, [&](Die die, const std::string& name) {
    const SourceLine declared = debug.units.declaration_of(die);
    if (seen.emplace(name, declared.file).second)
      types.emplace_back(debug.types.read(die), declared);
  });
  return types;
}

}  // namespace wavestep::symbols
