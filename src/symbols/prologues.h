#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "symbols/entry_state.h"
#include "symbols/module.h"

namespace wavestep::symbols {

/// Works out from a code object's machine code what call-frame information would say. Compilers
/// scatter a prologue through its function and move saved values about, so it follows every path
/// through the whole function, once. Addresses are the file's.
class Prologues {
 public:
  /// Throws `Error` if the processor is one that cannot be disassembled.
  explicit Prologues(const Module& module);
  Prologues(const Prologues&) = delete;
  Prologues& operator=(const Prologues&) = delete;
  ~Prologues();

  /// For a frame that is about to execute the instruction at `pc` or, `is_in_call`, will be when
  /// its callee returns. Null if its function has no symbol or cannot be followed that far, or if
  /// no call returns there.
  std::shared_ptr<const EntryState> at(uint64_t pc, bool is_in_call);

 private:
  struct Flow;

  /// Null also while the function is being analysed, which is how recursion ends.
  const Flow* flow_of(const ElfSymbol* function);
  std::unique_ptr<Flow> decode(const ElfSymbol& function) const;
  void follow(Flow& flow);
  /// The function that a call or a jump leads to. Null unless it is known.
  const Flow* callee_of(const Operation& transfer, const SymbolicWave& wave);
  Survivors survivors_of(const Operation& transfer, const SymbolicWave& wave);
  void advance(SymbolicWave& wave, const Operation& operation);
  std::shared_ptr<const EntryState> replay(uint64_t pc, bool is_in_call);

  const Module& module_;
  const Disassembler disassembler_;
  const Survivors by_convention_;
  unsigned nesting_ = 0;
  std::map<uint64_t, std::unique_ptr<Flow>> flows_;
  std::map<std::pair<uint64_t, bool>, std::shared_ptr<const EntryState>> recent_;
};

}  // namespace wavestep::symbols
