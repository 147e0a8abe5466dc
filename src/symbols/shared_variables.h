#pragma once

#include <vector>

#include "symbols/shared_layout.h"
#include "symbols/stray_statics.h"
#include "symbols/type_reader.h"

namespace wavestep::symbols {

/// An entry that describes a `__shared__` variable, or that cannot be told from one.
struct SharedCandidate {
  /// Up to version 19, clang keeps a location for just those variables that it keeps whole.
  enum class Presence { Unknown, Kept, Removed };

  Die die;
  DieId owner = 0;  ///< The function that declares it. Zero if none, or if DWARF does not say.
  bool is_in_function = false;
  Presence presence = Presence::Unknown;
  /// Where an aggregate is indexed only by constants, the optimiser replaces it with the elements
  /// that are used. This is the most room that those can take.
  uint64_t remnant_size = 0;
  SharedVariable variable;
};

/// The rules that the unit's compiler may have followed. None if it is not a clang that we know.
std::set<CommonBlockRule> possible_rules(const Unit& unit);

/// Whether the expression starts from the address of a symbol. No linker fills those in for local
/// memory: they are all zero.
bool starts_from_symbol(ByteView expression);

/// Whether the entry is of a variable whose location says that it is in shared memory, and whole.
bool is_in_shared_memory(Die die);

/// Sorts such variables as the compiler created them.
std::string creation_order(Die die);

/// The variable's name in LLVM's module, as the Itanium C++ ABI makes it. `function` may be null.
std::string symbol_name(Die die, Die function);

std::vector<SharedCandidate> find_shared_candidates(const Units& units, TypeReader& types,
                                                    const StrayStatics& strays);

}  // namespace wavestep::symbols
