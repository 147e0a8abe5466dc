#pragma once

#include <optional>

#include "target/dbgapi/memory.h"

namespace wavestep::target::dbgapi {

/// The registers, memory and code of a wave that the library has stopped. Anything here throws
/// `Ended` if it is gone.
class HaltedWave {
 public:
  HaltedWave(const Attachment& process, Memory& memory, WaveId id);

  WaveId id() const { return id_; }
  const Architecture& architecture() const { return architecture_; }
  Memory& global_memory() const { return memory_; }
  template <class T>
  T get(abi::WaveInfo query) const {
    return process_.library().get<T>(id_, query);
  }

  unsigned lane_count() const { return get<size_t>(abi::WaveInfo::LaneCount); }
  uint64_t pc() const { return get<uint64_t>(abi::WaveInfo::Pc); }
  LaneMask active_lanes() const { return get<uint64_t>(abi::WaveInfo::ExecMask); }
  std::optional<Bytes> read_register(RegisterId id) const;
  void write_register(RegisterId id, ByteView value) const;

  size_t read(unsigned lane, Address address, ByteSpan out) const;
  size_t write(unsigned lane, Address address, ByteView data) const;

  std::optional<symbols::Instruction> instruction_at(uint64_t address) const;
  abi::InstructionKind next_instruction_kind() const;
  /// Whether it has come to a barrier that has not let it through yet.
  bool is_in_barrier() const;

 private:
  Bytes code_at(uint64_t address) const;

  const Attachment& process_;
  Memory& memory_;
  WaveId id_;
  const Architecture& architecture_;
};

}  // namespace wavestep::target::dbgapi
