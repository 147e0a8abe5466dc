#pragma once

#include <deque>
#include <unordered_map>

#include "symbols/scope.h"
#include "symbols/source_text.h"
#include "symbols/stray_statics.h"
#include "symbols/symbol_table.h"
#include "symbols/type_reader.h"

namespace wavestep::symbols {

/// Makes and owns functions, scopes and variables. A function is read whole, with all the calls
/// that were inlined into it.
class ScopeReader {
 public:
  ScopeReader(const Units& units, TypeReader& types, const SymbolTable& symbols,
              const ElfFile& file, SourceText& source)
      : units_(units),
        types_(types),
        symbols_(symbols),
        file_(file),
        gpu_source_(file.architecture() == Architecture::Amdgpu ? &source : nullptr) {}

  const Function* function_at(uint64_t address);
  const Scope* scope_at(uint64_t address);
  const Function* inlined_copy(const Unit::InlinedCall& call);
  const Variable* global_variable(Die die);
  /// An `extern __shared__` variable that is declared outside functions, or null.
  const Variable* global_dynamic_shared(std::string_view name);
  const StrayStatics& stray_statics() const;
  Die die_of(const Function& function) const { return dies_.at(&function); }
  /// A type or an enumerator that is declared inside the function.
  Die find_local_name(const Function& function, NameIndex::Kind kind, std::string_view name) const;
  /// Those in `scope`, and in the namespaces in it.
  static void collect_imports(Die scope, std::string_view seen_from, std::vector<Import>& imports);

 private:
  Function& add_function(Die die, const Scope* call_scope, unsigned depth);
  void name_function(Die die, Function& function);
  Scope& add_scope(Die die, const Scope* parent, const Function& function);
  void fill_scope(Die die, Scope& scope, unsigned depth);
  void add_variables(Die die, Scope& scope);
  /// Those of a GPU function that are not among its own entries.
  void add_missing_shared(Die die, Scope& body);
  Variable& add_variable(Die die, const Scope* scope);
  /// Null if the type of its elements cannot be found.
  const Variable* add_dynamic_shared(const DynamicSharedDeclaration& declaration,
                                     const SourceFile& file, const Scope* scope);

  const Units& units_;
  TypeReader& types_;
  const SymbolTable& symbols_;
  const ElfFile& file_;
  SourceText* gpu_source_;  ///< Null for host code.
  Lazy<StrayStatics> stray_statics_;
  Lazy<std::vector<const Variable*>> global_dynamic_shared_;
  std::unordered_map<DieId, Function> functions_;
  std::unordered_map<const Function*, Die> dies_;
  std::unordered_map<DieId, const Variable*> globals_;
  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
};

}  // namespace wavestep::symbols
