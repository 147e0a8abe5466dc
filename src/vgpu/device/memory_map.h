#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "vgpu/device/host_gate.h"
#include "vgpu/isa/surroundings.h"

namespace wavestep::vgpu {

struct Mapping {
  Window window;
  /// For a window without a host pointer: where its bytes are in the client process.
  uint64_t client_address = 0;
  bool is_vram = false;
  bool is_executable = false;
  unsigned gpu = 0;  ///< Whose VRAM it is.
};

/// One process's GPU page table. Any thread may use it.
class MemoryMap final : public GlobalMemory {
 public:
  explicit MemoryMap(HostGate& gate) : gate_(gate) {}

  /// False if it overlaps another mapping.
  bool map(const Mapping& mapping);
  /// Nobody may be using a host pointer into the mapping.
  void unmap(uint64_t address);
  std::optional<Mapping> mapping_at(uint64_t address);
  /// In ascending order.
  std::vector<Mapping> mappings();
  /// The mappings of the process's own pages.
  std::vector<Mapping> registered();
  /// The process's address for a byte of those. Any other address is given back.
  uint64_t host_address_of(uint64_t address);

  /// With XNACK, the GPU reaches the process's own pages wherever nothing else is mapped.
  void set_xnack(bool enabled);
  bool has_xnack() const { return has_xnack_; }

  // These give the number of bytes moved, which is short at a fault.
  size_t read(uint64_t address, ByteSpan out);
  /// Also writes what is read-only to the GPU, as a debugger may.
  size_t write(uint64_t address, ByteView data);

  /// As a DMA engine does it. Gives the first address that faults, if one does.
  std::optional<uint64_t> copy(uint64_t to, uint64_t from, uint64_t size);

  /// Objects that the GPU shares with the host, in place. Null unless they are aligned, writable
  /// and in one mapping of the shared file.
  template <class T>
  T* find(uint64_t address, uint64_t count = 1) {
    return address % alignof(T) == 0 ? reinterpret_cast<T*>(find_bytes(address, count * sizeof(T)))
                                     : nullptr;
  }

  std::optional<Window> translate(uint64_t address) override;
  bool read_indirect(uint64_t address, ByteSpan out) override;
  bool write_indirect(uint64_t address, ByteView data) override;

 private:
  /// Like `mapping_at`, but with XNACK it also gives the gaps between mappings.
  std::optional<Mapping> resolve(uint64_t address);
  std::byte* find_bytes(uint64_t address, uint64_t size);
  /// Calls `move(mapping, offset in it, bytes done, count)` for each piece until one falls short.
  template <class Move>
  size_t transfer(uint64_t address, size_t size, Move move);

  HostGate& gate_;
  std::atomic<bool> has_xnack_ = false;
  std::shared_mutex mutex_;
  std::map<uint64_t, Mapping> by_end_;
};

}  // namespace wavestep::vgpu
