#include "symbols/scope_reader.h"

#include <algorithm>
#include <set>

#include "support/format.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

constexpr unsigned kMaxDepth = 256;

/// Clang describes call sites only when it optimises. GCC always does, but records its flags.
bool is_optimized(Die function, std::string_view producer) {
  if (!producer.starts_with("GNU ")) {
    return function.has(DW_AT_call_all_calls) || function.has(DW_AT_GNU_all_call_sites);
  }
  const size_t flag = producer.rfind(" -O");
  return flag != std::string_view::npos && !producer.substr(flag).starts_with(" -O0");
}

std::vector<Die> variables_in(Die scope) {
  std::vector<Die> variables;
  for (const Die child : scope.children()) {
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack) {
      std::ranges::copy(child.children(), std::back_inserter(variables));
    } else {
      variables.push_back(child);
    }
  }
  std::erase_if(variables, [](Die die) {
    return (die.tag() != DW_TAG_variable && die.tag() != DW_TAG_formal_parameter) ||
           die.has(DW_AT_declaration);
  });
  return variables;
}

std::optional<Import> read_import(Die die) {
  if (die.tag() != DW_TAG_imported_module && die.tag() != DW_TAG_imported_declaration) return {};
  const Die target = die.reference(DW_AT_import);
  Import import{.target = Units::qualified_name(target)};
  if (die.tag() == DW_TAG_imported_declaration) {
    import.name = die.has(DW_AT_name) ? die.name() : target.name();
    if (import.name.empty()) return std::nullopt;
  }
  return import.target.empty() ? std::nullopt : std::optional(import);
}

}  // namespace

ByteView LocationList::at(uint64_t address) const {
  for (const Entry& entry : entries) {
    if (entry.range.contains(address)) return entry.expression;
  }
  return otherwise;
}

bool Scope::contains(uint64_t address) const {
  return std::ranges::any_of(ranges, [&](AddressRange range) { return range.contains(address); });
}

const Function* Function::outermost() const {
  const Function* function = this;
  while (function->is_inlined()) function = function->caller;
  return function;
}

const Function* ScopeReader::function_at(uint64_t address) {
  const Unit* unit = units_.at_address(address);
  const Die die = unit != nullptr ? unit->function_at(address) : Die();
  if (!die) return nullptr;
  const auto known = functions_.find(die.id());
  return known != functions_.end() ? &known->second : &add_function(die, nullptr, 0);
}

const Scope* ScopeReader::scope_at(uint64_t address) {
  const Function* function = function_at(address);
  if (function == nullptr) return nullptr;
  for (const Scope* scope = function->body;;) {
    const auto inner = std::ranges::find_if(
        scope->children, [&](const Scope* child) { return child->contains(address); });
    if (inner == scope->children.end()) return scope;
    scope = *inner;
  }
}

const Function* ScopeReader::inlined_copy(const Unit::InlinedCall& call) {
  function_at(call.entry);
  const auto known = functions_.find(call.id);
  return known != functions_.end() ? &known->second : nullptr;
}

const Variable* ScopeReader::global_variable(Die die) {
  const Variable*& variable = globals_[die.id()];
  if (variable == nullptr) variable = &add_variable(die, nullptr);
  return variable;
}

const Variable* ScopeReader::global_dynamic_shared(std::string_view name) {
  if (gpu_source_ == nullptr) return nullptr;
  const auto& all = global_dynamic_shared_.get([&] {
    std::set<const SourceFile*> files;
    for (const Unit& unit : units_.all()) files.insert(unit.files().begin(), unit.files().end());
    files.erase(nullptr);
    std::vector<const Variable*> variables;
    for (const SourceFile* file : files) {
      for (const auto& declaration : gpu_source_->dynamic_shared_outside_functions(*file)) {
        if (const Variable* variable = add_dynamic_shared(declaration, *file, nullptr))
          variables.push_back(variable);
      }
    }
    return variables;
  });
  const auto found = std::ranges::find(all, name, &Variable::name);
  return found != all.end() ? *found : nullptr;
}

const StrayStatics& ScopeReader::stray_statics() const {
  return stray_statics_.get([&] { return find_stray_statics(units_, file_); });
}

Die ScopeReader::find_local_name(const Function& function, NameIndex::Kind kind,
                                 std::string_view name) const {
  Die found;
  const auto examine = [&](Die die, unsigned) {
    const bool is_of_kind =
        kind == NameIndex::Kind::Type ? is_named_type(die.tag()) : die.tag() == DW_TAG_enumerator;
    if (!found && is_of_kind && die.name() == name) found = die;
  };
  const Die die = dies_.at(&function);
  die.scan(examine);
  die.reference(DW_AT_abstract_origin).scan(examine);
  return found;
}

void ScopeReader::collect_imports(Die scope, std::string_view seen_from,
                                  std::vector<Import>& imports) {
  for (const Die child : scope.children()) {
    if (auto import = read_import(child)) imports.push_back(std::move(*import));
    if (child.tag() != DW_TAG_namespace || seen_from.empty()) continue;
    const std::string_view name = child.has(DW_AT_name) ? child.name() : kAnonymousNamespace;
    if (split_name(seen_from).components.front() != name) continue;
    collect_imports(child, seen_from.substr(std::min(name.size() + 2, seen_from.size())), imports);
  }
}

Function& ScopeReader::add_function(Die die, const Scope* call_scope, unsigned depth) {
  Function& function = functions_[die.id()];
  dies_[&function] = die;
  name_function(die, function);
  const Die abstract = die.reference(DW_AT_abstract_origin);
  function.type = types_.read(abstract ? abstract : die);
  function.declared = units_.declaration_of(die);
  if (function.declared.line == 0 && function.enclosing_class != nullptr) {  // GCC's lambdas.
    function.declared = units_.declaration_of(die.declaration().parent());
  }
  function.entry = die.entry_address().value_or(0);
  function.is_external = static_cast<bool>(die.holder_of(DW_AT_external));
  function.unit = &units_.of(die);

  if (call_scope != nullptr) {
    function.caller = call_scope->function;
    function.call_site = {function.unit->file(die.number(DW_AT_call_file).value_or(0)),
                          static_cast<unsigned>(die.number(DW_AT_call_line).value_or(0))};
    function.is_optimized = function.caller->is_optimized;
  } else {
    const ElfSymbol* symbol = symbols_.at(function.entry);
    function.is_kernel = symbol != nullptr && symbol->is_kernel;
    function.is_launch_stub |= symbol != nullptr && symbol->is_launch_stub();
    function.is_optimized = is_optimized(die, function.unit->producer());
    function.frame_base = die.locations(DW_AT_frame_base);
  }

  Scope& body = add_scope(die, call_scope, function);
  function.body = &body;
  fill_scope(die, body, depth);
  if (gpu_source_ != nullptr) add_missing_shared(die, body);
  return function;
}

void ScopeReader::add_missing_shared(Die die, Scope& body) {
  const auto [first, last] = stray_statics().equal_range(die.reference(DW_AT_abstract_origin).id());
  for (const auto& [owner, variable] : std::ranges::subrange(first, last)) {
    if (std::ranges::count(body.variables, variable.id(), &Variable::id) == 0)
      body.variables.push_back(&add_variable(variable, &body));
  }
  const Function& function = *body.function;
  for (const auto& declaration : gpu_source_->dynamic_shared_in_function(function.declared)) {
    const Variable* variable = add_dynamic_shared(declaration, *function.declared.file, &body);
    if (variable != nullptr) body.variables.push_back(variable);
  }
}

void ScopeReader::name_function(Die die, Function& function) {
  function.linkage_name = die.linkage_name();
  function.enclosing_name = Units::enclosing_name(die);
  if (const Die parent = die.declaration().parent(); is_record(parent.tag())) {
    function.enclosing_class = types_.read(parent);
  }
  function.name = function.signature = Units::qualified_name(die);
  function.is_launch_stub =
      (function.name + function.linkage_name).find(kLaunchStubPrefix) != std::string::npos;

  // GCC gives no linkage name to a function that other units cannot see, but its symbol has one.
  std::string_view mangled = function.linkage_name;
  const ElfSymbol* symbol = symbols_.at(die.entry_address().value_or(0));
  if (mangled.empty() && symbol != nullptr && die.tag() == DW_TAG_subprogram) {
    mangled = symbol->linkage_name.substr(0, symbol->linkage_name.find('.'));
  }
  if (!mangled.starts_with("_Z")) return;
  const std::string demangled = demangle(mangled);
  const NameParts parts = split_name(demangled);
  if (!function.linkage_name.empty()) function.name = parts.qualified;
  function.signature = function.name + std::string(parts.parameters);
}

Scope& ScopeReader::add_scope(Die die, const Scope* parent, const Function& function) {
  return scopes_.emplace_back(
      Scope{.parent = parent, .function = &function, .ranges = die.ranges()});
}

void ScopeReader::fill_scope(Die die, Scope& scope, unsigned depth) {
  if (depth == kMaxDepth) return;
  add_variables(die, scope);
  for (const Die child : die.children()) {
    if (auto import = read_import(child)) scope.imports.push_back(std::move(*import));
    if (child.tag() == DW_TAG_inlined_subroutine) {
      scope.children.push_back(add_function(child, &scope, depth + 1).body);
    } else if (child.tag() != DW_TAG_lexical_block) {
      continue;
    } else if (child.has(DW_AT_low_pc) || child.has(DW_AT_ranges)) {
      Scope& block = add_scope(child, &scope, *scope.function);
      fill_scope(child, block, depth + 1);
      scope.children.push_back(&block);
    } else {  // A block that says nothing of its code is as wide as the one around it.
      fill_scope(child, scope, depth + 1);
    }
  }
}

void ScopeReader::add_variables(Die die, Scope& scope) {
  // The abstract entry has the true order, and those variables that this copy has lost.
  std::vector<Die> variables = variables_in(die.reference(DW_AT_abstract_origin));
  for (const Die concrete : variables_in(die)) {
    const Die origin = concrete.reference(DW_AT_abstract_origin);
    const auto slot =
        origin ? std::ranges::find(variables, origin.id(), &Die::id) : variables.end();
    if (slot != variables.end()) {
      *slot = concrete;
    } else {
      variables.push_back(concrete);
    }
  }
  for (const Die variable : variables) {
    // GCC lists the hidden parameters of every kind of constructor in the abstract one.
    const bool is_leftover = variable.flag(DW_AT_artificial) && variable.name().starts_with("__") &&
                             !variable.has(DW_AT_location) && !variable.has(DW_AT_const_value);
    if (!variable.name().empty() && !is_leftover) {
      scope.variables.push_back(&add_variable(variable, &scope));
    }
  }
}

Variable& ScopeReader::add_variable(Die die, const Scope* scope) {
  const Die located = die.holder_of(DW_AT_location);
  const Type* type = types_.type_of(die);
  return variables_.emplace_back(Variable{
      .name = std::string(die.name()),
      .qualified_name = scope != nullptr ? std::string(die.name()) : Units::qualified_name(die),
      .linkage_name = std::string(die.linkage_name()),
      .type = type,
      .declared = units_.declaration_of(die),
      .is_parameter = die.tag() == DW_TAG_formal_parameter,
      .is_artificial = static_cast<bool>(die.holder_of(DW_AT_artificial)),
      .is_external = static_cast<bool>(die.holder_of(DW_AT_external)),
      .scope = scope,
      .location = located.locations(DW_AT_location),
      .constant = read_constant(die.holder_of(DW_AT_const_value), *type),
      .id = (die.has(DW_AT_abstract_origin) ? die.origin() : die).id(),
      .unit = &units_.of(located ? located : die)});
}

const Variable* ScopeReader::add_dynamic_shared(const DynamicSharedDeclaration& declaration,
                                                const SourceFile& file, const Scope* scope) {
  const Type* type = types_.unbounded_array_of(declaration.type,
                                               scope != nullptr ? die_of(*scope->function) : Die());
  if (type == nullptr) return nullptr;
  return &variables_.emplace_back(Variable{.name = std::string(declaration.name),
                                           .qualified_name = std::string(declaration.name),
                                           .type = type,
                                           .declared = {&file, declaration.line},
                                           .scope = scope,
                                           .is_dynamic_shared = true});
}

}  // namespace wavestep::symbols
