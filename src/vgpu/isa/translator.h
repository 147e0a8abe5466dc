#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "vgpu/isa/observation.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {

/// One of the catalogue's, which must be there.
inline const Operation& named(std::string_view name) { return *Catalogue::instance().find(name); }

/// An instruction on the path of a trace.
struct Station {
  const Instruction* instruction = nullptr;
  bool has_breakpoint = false;
};

/// Where a trace goes on. Nothing after an instruction that always leaves it.
std::optional<uint64_t> successor_of(const Instruction& in);

/// A step that has yet to be given one of its operation's row steps, if it has an operation.
struct Draft {
  Step step;
  const Operation* operation = nullptr;
};

/// Turns instructions into steps. Wherever a trace can stop, the wave is exactly as if its
/// instructions had run one by one.
///
/// Waits and hints get no step at all, modifiers get steps of their own, and each vector operation
/// gets the variant that suits its scalar operands.
class Translator {
 public:
  /// For waves with the MODE and the registers of the running one. Sets `x`'s file of constants.
  std::vector<Step> translate(Execution& x, std::span<const Station> path);
  bool is_full() const;

 private:
  /// Gives false if the instruction needs no step besides.
  bool add_observation(const Execution& x, const Instruction& in);
  void add(const Instruction& in);
  void add_plain(const Instruction& in, StepFunction run);
  bool add_row_steps(const Instruction& in);
  bool add_with_part_of_result(const Instruction& in);
  bool add_memory_step(const Instruction& in);
  Operand modified(const Instruction& in, unsigned index, unsigned dword);
  void add_helper(const Operation& operation, Operand result, std::array<Operand, 6> sources);
  Operand operand_of(const Source& source, unsigned dword);
  Operand constant(uint32_t value);
  void finish(Draft& draft, std::vector<Step>& steps);

  std::vector<Draft> drafts_;
  std::deque<Instruction> rewritten_;
  std::deque<AnnotatedInstruction> annotated_;
  std::vector<Row> constants_;  ///< Each in every lane.
  std::unordered_map<uint32_t, unsigned> constant_indexes_;
  uint8_t next_site_ = 0;
};

}  // namespace wavestep::vgpu
