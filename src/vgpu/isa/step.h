#pragma once

#include <array>
#include <cstdint>

#include "vgpu/isa/execution.h"

// Threaded code. A step's function does its work and then calls the next step's, which the compiler
// makes a jump. The step that cannot go on is returned, with `Execution::flow` saying why.

namespace wavestep::vgpu {

/// In instructions. A trace is entered only with this much of the budget left.
constexpr unsigned kLongestTrace = 128;

/// Where one dword of an operand lies: a row, or a scalar register.
class Operand {
 public:
  Operand() = default;
  Operand(File file, unsigned index)
      : file_(static_cast<uint32_t>(file)), offset_(index * size_in(file)) {}

  File file() const { return static_cast<File>(file_); }
  unsigned index() const { return offset_ / size_in(file()); }
  bool operator==(const Operand&) const = default;

  uint32_t* in(const Execution& x) const {
    return reinterpret_cast<uint32_t*>(x.files[file_] + offset_);
  }
  Row& row(const Execution& x) const { return *reinterpret_cast<Row*>(in(x)); }

 private:
  static unsigned size_in(File file) { return file == File::Scalar ? 4 : sizeof(Row); }

  uint32_t file_ : 8 = static_cast<uint32_t>(File::None);
  uint32_t offset_ : 24 = 0;
};

/// An instruction, or a part of one or of several, made ready to run.
struct alignas(64) Step {
  StepFunction run = nullptr;
  std::array<Operand, 6> sources;  ///< All their dwords, in order. A lane mask counts as one.
  std::array<Operand, 2> results;
  const Instruction* instruction = nullptr;
  Step* target = nullptr;  ///< Of a branch that has been taken: the start of a trace.
  /// For a branch, what taking it costs the budget. For a memory access, its offset. For a
  /// comparison, the bits to invert.
  int32_t number = 0;
  uint8_t remaining = 0;  ///< The trace's instructions from this one on.
  uint8_t site = 0;       ///< Which of the memory port's clearings it uses.
  /// The scalar registers that take a lane mask. Only a comparison writes the second.
  std::array<uint8_t, 2> masks{};
};

/// The `Operation::variant` of a comparison: how it comes from the relation that its steps test.
enum Comparing : uint8_t { Swapped = 1, Inverted = 2, ToExec = 4 };

[[gnu::always_inline]] inline Step* next(Execution& x, Step* step) {
  return step[1].run(x, step + 1);
}

/// Goes on in the trace at `target`. Without one the interpreter takes over, and sets it.
[[gnu::always_inline]] inline Step* leave_trace(Execution& x, Step* step, Flow flow) {
  if (step->target == nullptr || x.budget < int{kLongestTrace}) [[unlikely]] {
    x.flow = flow;
    return step;
  }
  x.budget -= step->number;
  return step->target->run(x, step->target);
}

/// The step that runs any instruction in the usual MODE. Others fall back on it.
Step* by_handler(Execution& x, Step* step);

/// Makes a step of a handler that is too short to be worth a call, and never changes the flow.
template <Handler Function>
[[gnu::flatten]] Step* inlined(Execution& x, Step* step) {
  Function(x, *step->instruction);
  return next(x, step);
}

template <Handler Function>
constexpr Operation brief(std::string_view name, Type result, std::array<Type, 3> sources,
                          unsigned traits = 0) {
  return {name, Function, result, sources, traits, 0, {}, inlined<Function>};
}

/// The operands of an operation that has row steps. `find(source, dword)` gives each of the
/// sources'.
template <class Find>
Step bind_rows(const Instruction& in, Find find) {
  const Operation& operation = *in.operation;
  const unsigned comparing = operation.result ? 0 : operation.variant;
  Step step{.instruction = &in, .number = (comparing & Inverted) != 0 ? -1 : 0};
  step.masks = {in.scalar, (comparing & ToExec) != 0 ? uint8_t{kExec} : in.scalar};
  Operand* operand = step.sources.data();
  for (unsigned index = 0; index < 3; ++index) {
    const unsigned source = (comparing & Swapped) != 0 && index < 2 ? 1 - index : index;
    const bool is_mask = index == 2 && operation.has(ReadsMask);
    const unsigned count = is_mask ? 1 : operation.sources[source].dwords;
    for (unsigned dword = 0; dword < count; ++dword) *operand++ = find(source, dword);
  }
  for (unsigned dword = 0; dword < operation.result.dwords; ++dword)
    step.results[dword] = {in.destination.file, in.destination.index + dword};
  return step;
}

/// The handler of every operation that is defined by its row steps.
void execute_row_steps(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
