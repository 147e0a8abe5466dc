#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "symbols/disassembler.h"
#include "symbols/module.h"
#include "symbols/shared_variables.h"

namespace wavestep::symbols {

struct DebugInfo;

/// Finds a code object's `__shared__` variables, to all of which DWARF gives address 0 or none.
///
/// The compiler's rule gives their offsets once it is known which function uses which variable,
/// and that is only partly known. So every possibility is laid out, those that do not add up to
/// the kernel's segment size are dropped, and an offset is given only if all the rest agree on it
/// and the kernel's code has a constant that leads there.
class SharedMemory {
 public:
  SharedMemory(const Module& module, DebugInfo& debug);

  /// Whether the variable is, or may be, in shared memory.
  bool has(DieId variable) const { return indices_.contains(variable); }
  std::optional<uint64_t> offset_of(DieId variable, const Kernel& kernel);

 private:
  struct Use {
    uint64_t function = 0;  ///< Its entry.
    size_t variable = 0;
    bool is_certain = false;
    bool is_optimized = false;
  };
  struct Routine {
    const ElfSymbol* symbol = nullptr;
    std::set<uint64_t> kernels;  ///< Those that can reach it.
    bool has_calls = false;
  };
  using Offsets = std::map<size_t, uint64_t>;

  std::vector<Instruction> instructions_of(uint64_t entry) const;
  void trace_calls();
  void survey_functions();
  void find_uses(const Function& function);
  bool is_used_by(const Kernel& kernel, size_t variable) const;
  std::optional<uint64_t> absorber_of(const Kernel& kernel, size_t variable) const;
  SharedUsage usage_of(const std::vector<Use>& uses, const Kernel& kernel) const;
  /// The offsets that hold if just `made` are real uses. Nothing if that cannot be the case.
  std::optional<Offsets> try_uses(const Kernel& kernel, CommonBlockRule rule,
                                  const std::vector<Use>& made, const std::vector<Use>& gone,
                                  bool allows_padding) const;
  /// What all the layouts that fit agree on. Nothing if none fits.
  std::optional<Offsets> agreed_offsets(const Kernel& kernel, bool doubts_all,
                                        bool allows_padding) const;
  Offsets solve(const Kernel& kernel) const;
  void drop_unconfirmed(const Kernel& kernel, Offsets& offsets) const;

  const Module& module_;
  DebugInfo& debug_;
  std::unique_ptr<Disassembler> disassembler_;  ///< Null if the processor is not known.
  std::set<CommonBlockRule> rules_;
  std::vector<SharedCandidate> candidates_;
  std::vector<SharedVariable> variables_;
  std::map<DieId, size_t> indices_;
  std::map<uint64_t, Routine> routines_;
  uint64_t least_with_calls_ = UINT64_MAX;  ///< Of the segment sizes of kernels that have calls.
  std::vector<Use> uses_;
  /// Functions that may use a variable which only their callers name.
  std::vector<uint64_t> absorbers_;
  std::map<uint64_t, Offsets> by_kernel_;
};

}  // namespace wavestep::symbols
