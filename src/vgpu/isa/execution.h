#pragma once

#include <array>

#include "vgpu/isa/instruction.h"
#include "vgpu/isa/memory_port.h"
#include "vgpu/isa/row_moves.h"

namespace wavestep::vgpu {

/// How a handler wants the run to go on.
enum class Flow : uint8_t {
  Next,
  Branch,  ///< To the instruction's address plus its offset.
  Jump,    ///< To the pc that it has set.
  Pause,   ///< The instruction is done, and the run ends.
  Stop,    ///< It is not, and has changed nothing.
};

class Observation;

/// How much of what a wave does its observers are to see.
enum class Scrutiny : uint8_t { None, Accesses, Values };

/// The temporaries are two for each source, the result, a dropped result, and then two for each
/// source that is a scalar.
constexpr unsigned kFirstBroadcast = 10, kTemporaryCount = 16;

/// All that a handler works on: the running wave and the way to everything else.
struct Execution {
  Execution(GlobalMemory& global, Gate& outside) : memory(global), gate(outside) {
    set_file(File::Temporary, temporaries.data());
  }

  WaveState* wave = nullptr;
  std::array<std::byte*, static_cast<size_t>(File::Constant) + 1> files{};  ///< By `File`.
  int budget = 0;  ///< The instructions that traces may still run, after the current one's end.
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
  std::array<Row, kTemporaryCount> temporaries{};
  Observation* observation = nullptr;  ///< Null unless the run is observed.
  Scrutiny scrutiny = Scrutiny::None;  ///< That of the running trace, and of all that it leads to.

  void attach(WaveState& running) {
    wave = &running;
    set_file(File::Vector, running.rows.data());
    set_file(File::Accumulator, running.rows.data() + running.vgpr_count);
    set_file(File::Scalar, running.scalars.data());
    reason = StopReason::BudgetSpent;
  }
  void set_file(File file, void* start) {
    files[static_cast<size_t>(file)] = static_cast<std::byte*>(start);
  }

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

  Row* rows(File file) { return reinterpret_cast<Row*>(files[static_cast<size_t>(file)]); }
  Row* rows(const Source& source) { return rows(source.file) + source.value; }
  Row* rows(Destination destination) { return rows(destination.file) + destination.index; }

  /// One dword of any source, in every lane.
  const Row& read(const Instruction& in, unsigned index, unsigned dword = 0) {
    const Source& source = in.sources[index];
    if (holds_rows(source.file)) return rows(source)[dword];
    Row& row = temporaries[kFirstBroadcast + 2 * index + dword];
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
void do_nothing(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
