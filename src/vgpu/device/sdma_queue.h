#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "vgpu/device/machine.h"
#include "vgpu/device/queue.h"
#include "vgpu/device/supervision.h"

namespace wavestep::vgpu {

struct Copy;

/// A copy engine's queue. Its read and write pointers count bytes and never wrap.
///
/// Such a queue has no error signal, so a packet that is not understood is reported as a memory
/// fault at the packet's own address.
class SdmaQueue {
 public:
  /// Nothing unless the ring and both pointers are in mapped memory.
  static std::optional<SdmaQueue> open(Machine& machine, const QueueLayout& layout,
                                       const Supervision& supervision);

  bool has_packets() const;
  /// Carries out packets until one has to wait. False if the first has to.
  bool advance();
  /// What a transfer has done to watched memory, once all its data has moved. Until this is called
  /// the queue waits, at the first packet that would tell the host.
  std::vector<WatchHit> take_finished_hits();

 private:
  using Packet = std::array<uint32_t, 13>;
  struct Operation;

  SdmaQueue() = default;

  static const Operation* operation_of(uint32_t header);
  bool try_packet();
  bool fail_at(uint64_t address);
  bool reject_packet();
  bool store(uint64_t address, ByteView data);
  bool copy(uint64_t to, uint64_t from, uint64_t size, bool continues = false);
  void announce(const Copy& copy);
  void note_access(uint64_t address, uint64_t size, bool written);

  // Each is true when the packet is done.
  bool skip(const Packet& packet);
  bool flush_caches(const Packet& packet);
  bool copy_linear(const Packet& packet);
  bool copy_sub_window(const Packet& packet);
  bool fence(const Packet& packet);
  bool trap(const Packet& packet);
  bool poll(const Packet& packet);
  bool atomic(const Packet& packet);
  bool fill(const Packet& packet);
  bool timestamp(const Packet& packet);

  Machine* machine_ = nullptr;
  const Supervision* supervision_ = nullptr;
  QueueLayout layout_;
  const uint32_t* ring_ = nullptr;
  uint64_t* read_pointer_ = nullptr;
  uint64_t* write_pointer_ = nullptr;
  uint64_t position_ = 0;
  bool failed_ = false;
  TransferHits hits_;
  bool has_finished_hits_ = false;
};

}  // namespace wavestep::vgpu
