#include "symbols/shared_memory.h"

#include <algorithm>

#include "symbols/cursor.h"
#include "symbols/module_parts.h"

namespace wavestep::symbols {
namespace {

using Presence = SharedCandidate::Presence;

constexpr size_t kMaxDoubts = 12;

ByteView code_of(const Module& module, const ElfSymbol& symbol) {
  const ByteView code = module.bytes_at(symbol.address);
  return code.first(std::min(code.size(), symbol.size));
}

/// The addresses that code forms from its own: `s_getpc_b64`, then an addition whose literal is
/// the distance. Every direct call is made that way.
std::vector<uint64_t> relative_addresses(ByteView code, uint64_t start) {
  constexpr uint32_t kAddMask = 0xff80'ff00, kAddLiteral = 0x8000'ff00;
  std::vector<uint64_t> addresses;
  for (uint64_t offset = 0; offset + 8 <= code.size(); offset += 4) {
    Cursor cursor(code, offset);
    if ((cursor.read<uint32_t>() & kAddMask) != kAddLiteral) continue;
    addresses.push_back(start + offset + cursor.read<int32_t>());
  }
  return addresses;
}

/// Unoptimised code makes a flat address of each variable that it names, from the aperture's base.
bool reads_shared_aperture(std::span<const Instruction> instructions) {
  return std::ranges::any_of(instructions, [](const Instruction& instruction) {
    return instruction.text.find("src_shared_base") != std::string::npos ||
           instruction.text.ends_with("SH_MEM_BASES, 16, 16)");
  });
}

/// The function and the copies that were inlined into it.
void collect_copies(const Scope& scope, std::vector<const Function*>& copies) {
  if (scope.function->body == &scope) copies.push_back(scope.function);
  for (const Scope* child : scope.children) collect_copies(*child, copies);
}

/// Whether another variable of the function has this one's name.
bool has_namesake(const Scope& scope, Die die) {
  const auto is_namesake = [&](const Variable* variable) {
    return variable->name == die.name() && variable->id != die.id();
  };
  return std::ranges::any_of(scope.variables, is_namesake) ||
         std::ranges::any_of(scope.children, [&](const Scope* child) {
           return child->function == scope.function && has_namesake(*child, die);
         });
}

/// The function and, if it is a lambda or belongs to a local class, those around it.
std::set<DieId> lexical_owners(Die function) {
  std::set<DieId> owners;
  while (function && owners.insert(function.id()).second)
    function = function.declaration().parent();
  return owners;
}

/// A pointer that every caller sets to the same variable is replaced with that variable, and
/// loses its location. The strings of a failed assertion are the common harmless case.
bool may_have_absorbed_address(const Function& function) {
  return function.is_optimized &&
         std::ranges::any_of(function.body->variables, [&](const Variable* variable) {
           const Type* type = variable->type->stripped();
           if (!variable->is_parameter ||
               (type->kind != TypeKind::Pointer && !type->is_reference()))
             return false;
           const bool is_string =
               type->target->kind == TypeKind::Const && type->target->stripped()->name == "char";
           const ByteView location = variable->location.at(function.entry);
           return !is_string && (location.empty() || starts_from_symbol(location));
         });
}

/// Whether the size is what dynamic shared memory, which follows, rounds `size` up to.
bool is_padded(uint64_t size, uint64_t segment_size) {
  return std::ranges::any_of(std::array{2, 4, 8, 16}, [&](uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment == segment_size;
  });
}

template <class Map>
void keep_agreement(std::optional<Map>& agreed, const std::optional<Map>& other) {
  if (!other) return;
  if (!agreed) agreed = other;
  std::erase_if(*agreed, [&](const auto& entry) {
    return !other->contains(entry.first) || other->at(entry.first) != entry.second;
  });
}

}  // namespace

SharedMemory::SharedMemory(const Module& module, DebugInfo& debug)
    : module_(module), debug_(debug) {
  candidates_ = find_shared_candidates(debug.units, debug.types, debug.scopes.stray_statics());
  for (const SharedCandidate& candidate : candidates_) {
    if (candidate.presence != Presence::Removed) indices_[candidate.die.id()] = variables_.size();
    variables_.push_back(candidate.variable);
    rules_.merge(possible_rules(debug.units.of(candidate.die)));
  }
  if (candidates_.empty() || module.kernels().empty()) return;
  try {
    disassembler_ = std::make_unique<Disassembler>(module.processor(), module.wave_size());
  } catch (const Error&) {
    return;  // Nothing can be confirmed in code that cannot be read.
  }
}

std::optional<uint64_t> SharedMemory::offset_of(DieId variable, const Kernel& kernel) {
  if (!has(variable) || kernel.group_segment_size == 0 || !disassembler_) return {};
  if (routines_.empty()) {
    trace_calls();
    survey_functions();
  }
  const auto [known, is_new] = by_kernel_.try_emplace(kernel.entry);
  if (const Function* function = module_.function_at(kernel.entry);
      is_new && function != nullptr && function->entry == kernel.entry &&
      routines_.contains(kernel.entry)) {
    find_uses(*function);
    known->second = solve(kernel);
  }
  const auto offset = known->second.find(indices_.at(variable));
  return offset != known->second.end() ? std::optional(offset->second) : std::nullopt;
}

std::vector<Instruction> SharedMemory::instructions_of(uint64_t entry) const {
  std::vector<Instruction> instructions;
  ByteView code = code_of(module_, *routines_.at(entry).symbol);
  while (auto instruction = disassembler_->decode(code, 0)) {
    code = code.subspan(instruction->size);
    instructions.push_back(std::move(*instruction));
  }
  return instructions;
}

void SharedMemory::trace_calls() {
  for (const ElfSymbol& symbol : module_.symbols()) {
    if (symbol.is_code()) routines_.try_emplace(symbol.address, Routine{.symbol = &symbol});
  }
  std::map<uint64_t, std::vector<uint64_t>> callees;
  for (auto& [entry, routine] : routines_) {
    callees[entry] = relative_addresses(code_of(module_, *routine.symbol), entry);
    std::erase_if(callees[entry], [&](uint64_t target) { return !routines_.contains(target); });
    routine.has_calls = !callees[entry].empty();
  }
  for (const Kernel& kernel : module_.kernels()) {
    if (!callees[kernel.entry].empty())
      least_with_calls_ = std::min<uint64_t>(least_with_calls_, kernel.group_segment_size);
    for (std::vector<uint64_t> pending = callees[kernel.entry]; !pending.empty();) {
      const uint64_t entry = pending.back();
      pending.pop_back();
      if (!routines_.at(entry).kernels.insert(kernel.entry).second) continue;
      std::ranges::copy(callees[entry], std::back_inserter(pending));
    }
  }
}

void SharedMemory::survey_functions() {
  for (const auto& [entry, routine] : routines_) {
    const Function* function = routine.symbol->is_kernel ? nullptr : module_.function_at(entry);
    if (function == nullptr || function->entry != entry) continue;
    find_uses(*function);
    if (may_have_absorbed_address(*function)) absorbers_.push_back(entry);
  }
}

void SharedMemory::find_uses(const Function& function) {
  std::vector<const Function*> copies;
  collect_copies(*function.body, copies);
  std::map<size_t, bool> certainty;
  std::set<DieId> seen;
  for (const Function* copy : copies) {
    const Die die = debug_.scopes.die_of(*copy);
    const DieId owner = (die.has(DW_AT_abstract_origin) ? die.origin() : die).id();
    if (!seen.insert(owner).second) continue;
    const auto source = debug_.source.function_at(copy->declared);
    const std::set<DieId> owners = lexical_owners(die);
    for (size_t index = 0; index < candidates_.size(); ++index) {
      const SharedCandidate& candidate = candidates_[index];
      const bool is_own = candidate.owner == owner;
      if (!is_own && candidate.owner != 0 && !owners.contains(candidate.owner)) continue;
      // Without the source, any function in the user's own files may use one that it does not own.
      const SourceFile* file = copy->declared.file;
      const bool may_use = source ? count_mentions(*source, candidate.die.name()) > (is_own ? 1 : 0)
                                  : is_own || file == copy->unit->main_file() ||
                                        file == debug_.units.declaration_of(candidate.die).file;
      const bool has_survived =
          is_own && candidate.presence == Presence::Kept && function.is_optimized;
      if (!may_use && !has_survived) continue;
      const bool may_be_namesake = (candidate.is_in_function && candidate.owner == 0) ||
                                   has_namesake(*copy->body, candidate.die);
      certainty[index] |=
          function.is_optimized ? has_survived && copy == &function : source && !may_be_namesake;
    }
  }
  if (certainty.empty() ||
      (!function.is_optimized && !reads_shared_aperture(instructions_of(function.entry)))) {
    return;
  }
  for (const auto& [index, is_certain] : certainty)
    uses_.push_back({function.entry, index, is_certain, function.is_optimized});
}

bool SharedMemory::is_used_by(const Kernel& kernel, size_t variable) const {
  return std::ranges::any_of(uses_, [&](const Use& use) {
    return use.function == kernel.entry && use.variable == variable;
  });
}

std::optional<uint64_t> SharedMemory::absorber_of(const Kernel& kernel, size_t variable) const {
  for (const uint64_t entry : absorbers_) {
    if (routines_.at(entry).kernels.contains(kernel.entry)) return entry;
  }
  // Other kernels can pass on a variable that is not this one's own.
  const bool is_common =
      candidates_[variable].owner != debug_.scopes.die_of(*module_.function_at(kernel.entry)).id();
  return is_common && !absorbers_.empty() ? std::optional(absorbers_.front()) : std::nullopt;
}

SharedUsage SharedMemory::usage_of(const std::vector<Use>& uses, const Kernel& kernel) const {
  SharedUsage usage{.kernel_has_calls = routines_.at(kernel.entry).has_calls};
  for (const Use& use : uses) {
    if (use.function == kernel.entry) {
      usage.by_kernel.insert(use.variable);
      continue;
    }
    const std::set<uint64_t>& kernels = routines_.at(use.function).kernels;
    usage.by_functions[use.variable].insert(kernels.begin(), kernels.end());
    if (kernels.contains(kernel.entry)) usage.by_its_callees.insert(use.variable);
  }
  return usage;
}

std::optional<SharedMemory::Offsets> SharedMemory::try_uses(const Kernel& kernel,
                                                            CommonBlockRule rule,
                                                            const std::vector<Use>& made,
                                                            const std::vector<Use>& gone,
                                                            bool allows_padding) const {
  std::optional<SharedLayout> predicted =
      lay_out_shared_memory(variables_, usage_of(made, kernel), rule);
  if (!predicted) return Offsets{};
  SharedLayout& layout = *predicted;
  const uint64_t segment_size = kernel.group_segment_size;
  const bool fits =
      layout.size == segment_size || (allows_padding && is_padded(layout.size, segment_size));
  if (layout.size > segment_size) return std::nullopt;
  if (rule == CommonBlockRule::AllUsedByFunctions && layout.common_size > least_with_calls_)
    return std::nullopt;

  uint64_t remnants = 0;
  bool remnants_go_last = true;
  for (const Use& use : gone) {
    const uint64_t size = use.is_optimized ? candidates_[use.variable].remnant_size : 0;
    if (size == 0 || std::ranges::count(made, use.variable, &Use::variable) != 0) continue;
    remnants += size + kWidestAccess;  // They keep their alignment.
    remnants_go_last &= variables_[use.variable].alignment <= kWidestAccess &&
                        (fits || use.function == kernel.entry);
  }
  if (!fits && segment_size - layout.size > remnants) return std::nullopt;
  // The excess may just as well be other kernels' variables, in the common block.
  if (!fits && rule == CommonBlockRule::AllUsedByFunctions && !absorbers_.empty()) return Offsets{};
  if (remnants > 0 && layout.used < segment_size) {
    // Remnants are small, and take their places among the small variables.
    std::erase_if(layout.offsets, [&](const auto& entry) {
      return !remnants_go_last || variables_[entry.first].size <= kWidestAccess;
    });
  }
  return std::move(layout.offsets);
}

std::optional<SharedMemory::Offsets> SharedMemory::agreed_offsets(const Kernel& kernel,
                                                                  bool doubts_all,
                                                                  bool allows_padding) const {
  std::vector<Use> certain;
  std::vector<Use> doubtful;
  std::vector<Use> removed;

  for (const Use& use : uses_) {
    const bool is_elsewhere =
        module_.kernel_at(use.function) != nullptr ||
        (!routines_.at(kernel.entry).has_calls && !is_used_by(kernel, use.variable));
    if (use.function != kernel.entry && is_elsewhere) continue;
    if (candidates_[use.variable].presence == Presence::Removed) {
      removed.push_back(use);
    } else {
      (use.is_certain && !doubts_all ? certain : doubtful).push_back(use);
      const auto absorber =
          use.function == kernel.entry ? absorber_of(kernel, use.variable) : std::nullopt;
      if (absorber) doubtful.push_back({.function = *absorber, .variable = use.variable});
    }
  }
  if (doubtful.size() > kMaxDoubts) return Offsets{};

  std::optional<Offsets> agreed;
  for (uint32_t choice = 0; choice < 1U << doubtful.size(); ++choice) {
    std::vector<Use> made = certain;
    std::vector<Use> gone = removed;
    for (size_t i = 0; i < doubtful.size(); ++i)
      ((choice >> i & 1) != 0 ? made : gone).push_back(doubtful[i]);
    for (const CommonBlockRule rule : rules_) {
      keep_agreement(agreed, try_uses(kernel, rule, made, gone, allows_padding));
    }
  }
  return agreed;
}

SharedMemory::Offsets SharedMemory::solve(const Kernel& kernel) const {
  // Padding has to be considered from the start if there is known to be dynamic shared memory.
  const bool has_dynamic =
      !debug_.source.dynamic_shared_in_function(module_.function_at(kernel.entry)->declared)
           .empty();
  std::optional<Offsets> offsets = agreed_offsets(kernel, false, has_dynamic);
  if (!offsets) offsets = agreed_offsets(kernel, false, true);
  // A name in the source is no use if it is in a branch that the compiler discards.
  if (!offsets) offsets = agreed_offsets(kernel, true, true);
  if (!offsets) return {};
  drop_unconfirmed(kernel, *offsets);
  return std::move(*offsets);
}

void SharedMemory::drop_unconfirmed(const Kernel& kernel, Offsets& offsets) const {
  std::set<uint64_t> constants{0};
  for (const Instruction& instruction : instructions_of(kernel.entry))
    constants.insert(instruction.constants.begin(), instruction.constants.end());
  // Other functions may take their addresses from a table, so only the kernel's are checked.
  std::erase_if(offsets, [&](const auto& entry) {
    const auto [index, offset] = entry;
    const bool is_used_elsewhere =
        std::ranges::any_of(uses_, [&, variable = index](const Use& use) {
          return use.variable == variable && module_.kernel_at(use.function) == nullptr;
        });
    const auto constant = constants.lower_bound(offset);
    return !is_used_elsewhere &&
           (constant == constants.end() || *constant >= offset + variables_[index].size);
  });
}

}  // namespace wavestep::symbols
