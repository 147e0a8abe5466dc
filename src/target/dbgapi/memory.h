#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "target/dbgapi/architecture.h"
#include "target/dbgapi/attachment.h"
#include "target/host_mappings.h"

namespace wavestep::target::dbgapi {

/// The process's global memory, with the traps that are planted in GPU code and hidden from
/// readers.
class Memory {
 public:
  Memory(Attachment& process, pid_t pid) : process_(process), pid_(pid) {}

  const Architecture& architecture(abi::ArchitectureId id);

  /// At any address. Both give the number of bytes moved.
  size_t read(uint64_t address, ByteSpan out) const;
  size_t write(uint64_t address, ByteView data);

  /// Null where nothing is mapped.
  const HostMapping* mapping_at(uint64_t address);
  /// Whether it is mapped, and more than a reserved address.
  bool is_in_use(uint64_t address);
  /// How many bytes from there on are mapped from a driver. The rest is for the host to read, since
  /// the library would show its breakpoints, and zeros at addresses that are only reserved.
  uint64_t device_bytes_at(uint64_t address, uint64_t limit);
  /// The host may have run.
  void doubt_mappings() { mappings_read_at_ = {}; }

  /// Counted. The GPU sees the change when the queues, which this suspends, are resumed.
  void plant(uint64_t address);
  void remove(uint64_t address);
  void remove_all_traps();
  /// What a trap has replaced. Null if there is none.
  const Bytes* under_trap(uint64_t address) const;
  /// Whether the program's own code has a breakpoint instruction there.
  bool has_foreign_trap(uint64_t address);
  /// Shows the GPU the real instruction, or the trap again.
  void set_lifted(uint64_t address, bool is_lifted);

 private:
  using Clock = std::chrono::steady_clock;

  struct Trap {
    Bytes original;
    unsigned users = 0;
  };

  const Bytes& trap_instruction();
  bool holds_trap_instruction(uint64_t address);
  void restore(uint64_t address, const Trap& trap);

  Attachment& process_;
  pid_t pid_;
  std::map<abi::ArchitectureId, Architecture> architectures_;
  Bytes trap_instruction_;
  std::map<uint64_t, Trap> traps_;
  std::vector<HostMapping> mappings_;
  Clock::time_point mappings_read_at_;
};

}  // namespace wavestep::target::dbgapi
