#include "symbols/shared_layout.h"

#include <llvm/Support/OptimizedStructLayout.h>

#include <algorithm>
#include <bit>
#include <tuple>

namespace wavestep::symbols {
namespace {

using Variables = std::span<const SharedVariable>;

/// The pass raises alignments so that the widest accesses can be used.
llvm::Align alignment_of(const SharedVariable& variable) {
  return llvm::Align(
      std::max(variable.alignment, std::bit_ceil(std::min(variable.size, kWidestAccess))));
}

/// Empty if this kernel does without.
VariableSet common_block(Variables variables, const SharedUsage& usage, CommonBlockRule rule) {
  VariableSet block;
  if (rule == CommonBlockRule::AllUsedByFunctions) {
    for (const auto& [variable, kernels] : usage.by_functions) block.insert(variable);
    return usage.kernel_has_calls ? block : VariableSet{};
  }
  const auto favourite = std::ranges::max_element(usage.by_functions, {}, [&](const auto& entry) {
    const SharedVariable& variable = variables[entry.first];
    return std::tuple(entry.second.size(), ~variable.size, variable.rank);
  });
  if (favourite == usage.by_functions.end()) return block;
  for (const auto& [variable, kernels] : usage.by_functions) {
    const bool belongs = rule == CommonBlockRule::SameKernelsAsFavourite
                             ? kernels == favourite->second
                             : std::ranges::includes(favourite->second, kernels);
    if (belongs && kernels.size() > 1) block.insert(variable);
  }
  return usage.by_its_callees.contains(favourite->first) ? block : VariableSet{};
}

bool has_known_order(Variables variables, const VariableSet& block, size_t index) {
  return std::ranges::none_of(block, [&](size_t other) {
    const SharedVariable& a = variables[index];
    const SharedVariable& b = variables[other];
    return other != index && a.size == b.size && alignment_of(a) == alignment_of(b) &&
           (a.rank.empty() || b.rank.empty());
  });
}

void append_block(Variables variables, const VariableSet& block, SharedLayout& layout) {
  std::vector<size_t> order(block.begin(), block.end());
  std::ranges::sort(order, {}, [&](size_t index) {
    return std::pair(std::string_view(variables[index].rank), index);
  });
  std::vector<llvm::OptimizedStructLayoutField> fields;
  fields.reserve(order.size());
  uint64_t widest_scalar = 1;
  for (const size_t index : order) {
    fields.emplace_back(&variables[index], variables[index].size, alignment_of(variables[index]));
    widest_scalar = std::max(widest_scalar, variables[index].widest_scalar);
  }
  const auto [size, alignment] = llvm::performOptimizedStructLayout(fields);
  const uint64_t start = llvm::alignTo(layout.size, alignment);
  layout.size = start + llvm::alignTo(size, widest_scalar);  // The block is a struct.
  for (const llvm::OptimizedStructLayoutField& field : fields) {
    const size_t index = static_cast<const SharedVariable*>(field.Id) - variables.data();
    layout.used += field.Size;
    if (has_known_order(variables, block, index)) layout.offsets[index] = start + field.Offset;
  }
}

}  // namespace

std::optional<SharedLayout> lay_out_shared_memory(Variables variables, const SharedUsage& usage,
                                                  CommonBlockRule rule) {
  // A kernel without calls may still need the block, which then goes wherever it is first used.
  if (rule == CommonBlockRule::AllUsedByFunctions && !usage.kernel_has_calls &&
      std::ranges::any_of(usage.by_kernel,
                          [&](size_t index) { return usage.by_functions.contains(index); })) {
    return std::nullopt;
  }
  const VariableSet common = common_block(variables, usage, rule);
  VariableSet own = usage.by_kernel;
  own.insert(usage.by_its_callees.begin(), usage.by_its_callees.end());
  std::erase_if(own, [&](size_t index) { return common.contains(index); });

  SharedLayout layout;
  append_block(variables, common, layout);
  layout.common_size = layout.size;
  append_block(variables, own, layout);
  return layout;
}

}  // namespace wavestep::symbols
