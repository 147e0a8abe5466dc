#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "support/host_mappings.h"
#include "target/dbgapi/architecture.h"
#include "target/dbgapi/inventory.h"
#include "target/dbgapi/pins.h"

namespace wavestep::target::dbgapi {

/// The process's global memory, with the traps that are planted in GPU code and hidden from
/// readers.
class Memory {
 public:
  Memory(Attachment& process, const Inventory& inventory, Pins& pins, pid_t pid)
      : process_(process), inventory_(inventory), pins_(pins), pid_(pid) {}

  const Architecture& architecture(abi::ArchitectureId id);

  /// At any address. Both give the number of bytes moved.
  size_t read(uint64_t address, ByteSpan out) const;
  size_t write(uint64_t address, ByteView data);

  /// Null where nothing is mapped.
  const HostMapping* mapping_at(uint64_t address);
  /// Whether it is mapped, and more than a reserved address.
  bool is_in_use(uint64_t address);
  /// Likewise, or the GPU's address for pinned memory, which the process has only reserved.
  bool exists(uint64_t address) {
    return is_in_use(address) || pins_.host_address_of(address) != address;
  }
  /// How many bytes from there on are mapped from a driver. The rest is for the host to read, since
  /// the library would show its breakpoints, and zeros at addresses that are only reserved.
  uint64_t device_bytes_at(uint64_t address, uint64_t limit);
  /// Where the process has the part of some memory that is the GPU's.
  AddressRange reach(uint64_t address, uint64_t size);
  /// The host may have run. Its own memory is taken to be still its own.
  void doubt_mappings() { are_mappings_doubted_ = true; }
  /// Not even that: the GPU's memory may have taken its place.
  void forget_mappings() { mappings_read_at_ = {}; }

  /// Counted. The GPU sees the change when the queues, which this suspends, are resumed.
  void plant(uint64_t address);
  void remove(uint64_t address);
  void remove_all_traps();
  /// What a trap has replaced. Null if there is none.
  const Bytes* under_trap(uint64_t address) const;
  /// Whether the program's own code has a breakpoint instruction there.
  bool has_foreign_trap(uint64_t address, const Architecture& architecture) const;
  /// Shows the GPU the real instruction, or the trap again.
  void set_lifted(uint64_t address, bool is_lifted);

 private:
  using Clock = std::chrono::steady_clock;

  struct Trap {
    Bytes instruction;  ///< It differs between generations, and a machine may have several.
    Bytes original;
    unsigned users = 0;
  };

  bool holds(uint64_t address, const Bytes& instruction) const;
  void restore(uint64_t address, const Trap& trap);

  Attachment& process_;
  const Inventory& inventory_;
  Pins& pins_;
  pid_t pid_;
  std::map<abi::ArchitectureId, Architecture> architectures_;
  std::map<uint64_t, Trap> traps_;
  std::vector<HostMapping> mappings_;
  Clock::time_point mappings_read_at_;
  bool are_mappings_doubted_ = false;
};

}  // namespace wavestep::target::dbgapi
