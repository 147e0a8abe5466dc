#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

// Where LLVM's pass AMDGPULowerModuleLDS puts `__shared__` variables, given who uses which.

namespace wavestep::symbols {

/// Variables larger than this all have the same alignment, unless they ask for more.
inline constexpr uint64_t kWidestAccess = 16;

struct SharedVariable {
  uint64_t size = 0;
  uint64_t alignment = 1;  ///< What the source asks for, if that is more than usual.
  uint64_t widest_scalar = 1;
  /// Orders variables of equal size and alignment. Empty if their order is not known.
  std::string rank;
};

/// Variables are named by their index.
using VariableSet = std::set<size_t>;

struct SharedUsage {
  VariableSet by_kernel;       ///< In the kernel's own code.
  VariableSet by_its_callees;  ///< In the functions that it can reach.
  bool kernel_has_calls = false;
  /// Those that any function but a kernel uses, with the kernels that can reach such a use.
  std::map<size_t, std::set<uint64_t>> by_functions;
};

/// Which variables go into the block that starts at address 0 in every kernel that has it. The
/// *favourite* is the variable that most kernels reach through calls.
enum class CommonBlockRule {
  AllUsedByFunctions,
  WithinFavouritesKernels,  ///< Those that only kernels which reach the favourite reach.
  SameKernelsAsFavourite,
};

struct SharedLayout {
  uint64_t size = 0;
  uint64_t common_size = 0;
  uint64_t used = 0;  ///< The size without padding.
  /// Without the variables whose place is in doubt.
  std::map<size_t, uint64_t> offsets;
};

/// Nothing if the layout depends on more than the usage.
std::optional<SharedLayout> lay_out_shared_memory(std::span<const SharedVariable> variables,
                                                  const SharedUsage& usage, CommonBlockRule rule);

}  // namespace wavestep::symbols
