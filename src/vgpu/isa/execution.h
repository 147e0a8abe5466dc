#pragma once

#include <array>

#include "vgpu/isa/instruction.h"
#include "vgpu/isa/interpreter.h"
#include "vgpu/isa/memory_port.h"
#include "vgpu/isa/row_moves.h"

namespace wavestep::vgpu {

/// How a handler wants the run to go on.
enum class Flow : uint8_t {
  Next,
  Branch,    ///< To the instruction's address plus its offset.
  NextPage,  ///< The same, from a slot past the end of a page, which is no instruction.
  Jump,      ///< To the pc that it has set.
  Pause,     ///< The instruction is done, and the run ends.
  Stop,      ///< It is not, and has changed nothing.
};

/// All that a handler works on: the running wave and the way to everything else.
struct Execution {
  Execution(GlobalMemory& global, Gate& outside) : memory(global), gate(outside) {}

  WaveState* wave = nullptr;
  std::array<Row*, 3> files{};  ///< By `File`.
  Flow flow = Flow::Next;
  /// An instruction that needs more registers goes through `execute_carefully`. They are zero while
  /// MODE is unusual, so that one test serves both purposes.
  uint16_t vgpr_limit = 0;
  uint16_t agpr_limit = 0;
  const RowMoves moves = row_moves();
  StopReason reason = StopReason::BudgetSpent;
  uint8_t trap_id = 0;
  Fault last_fault;
  MemoryPort memory;
  Gate& gate;
  std::array<Row, 10> temporaries{};  ///< Two for each source, the result, and a dropped result.
  std::array<Row, 6> broadcasts{};    ///< Two for each source.

  LaneMask exec() const { return wave->exec(); }

  /// One dword of a source that is a scalar register or a constant.
  uint32_t scalar(const Source& source, unsigned dword = 0) const {
    if (source.file == File::Scalar) return wave->scalars[source.value + dword];
    return dword == 0 ? source.value : source.high;
  }
  uint64_t scalar_pair(const Source& source) const {
    if (source.file == File::Scalar) return wave->pair(source.value);
    return source.value | uint64_t{source.high} << 32;
  }

  Row* rows(const Source& source) { return files[static_cast<size_t>(source.file)] + source.value; }
  Row* rows(Destination destination) {
    return files[static_cast<size_t>(destination.file)] + destination.index;
  }

  /// One dword of any source, in every lane.
  const Row& read(const Instruction& in, unsigned index, unsigned dword = 0) {
    const Source& source = in.sources[index];
    if (holds_rows(source.file)) return rows(source)[dword];
    Row& row = broadcasts[2 * index + dword];
    row.fill(scalar(source, dword));
    return row;
  }
  /// Sets one dword of the destination in the active lanes.
  void write(const Instruction& in, const Row& value, unsigned dword = 0) {
    moves.merge(rows(in.destination)[dword], value, exec());
  }

  /// Gives false if the access faulted, which stops the wave.
  bool access(Space space, const Addresses& addresses, const Transfer& transfer,
              uint64_t private_base = 0) {
    return memory.access(space, addresses, transfer, private_base) || fault();
  }
  bool fault() {
    last_fault = memory.fault();
    stop(memory.fault_reason());
    return false;
  }

  void stop(StopReason why) {
    reason = why;
    flow = Flow::Stop;
  }
  void pause(StopReason why) {
    reason = why;
    flow = Flow::Pause;
  }
};

// Handlers that belong to no operation.
void stop_as_illegal(Execution& x, const Instruction& in);
void stop_as_unimplemented(Execution& x, const Instruction& in);
void stop_at_breakpoint(Execution& x, const Instruction& in);
void do_nothing(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
