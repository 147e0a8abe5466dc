#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>

#include <array>
#include <cstdint>
#include <optional>

#include "vgpu/device/machine.h"
#include "vgpu/device/queue.h"

namespace wavestep::vgpu {

/// A kernel dispatch packet, and where it came from.
struct DispatchPacket {
  hsa_kernel_dispatch_packet_t fields{};
  uint64_t index = 0;
  uint64_t address = 0;
  uint64_t queue_address = 0;  ///< Of the amd_queue_t.
  unsigned gpu = 0;
};

/// The packet processor of one HSA queue. It takes a packet as soon as its header is valid, as HSA
/// allows, and finishes it before it takes the next.
class AqlQueue {
 public:
  /// Nothing unless the ring and the amd_queue_t are in mapped memory.
  static std::optional<AqlQueue> open(Machine& machine, const QueueLayout& layout);

  /// Finishes packets until one has to wait or is a dispatch, which it gives, again and again
  /// until `finish_packet`.
  std::optional<DispatchPacket> advance();
  void finish_packet();

  /// Stops the queue, and tells the runtime of its first error.
  void fail(QueueError error);
  void fail_at(uint64_t address, bool read_only);
  /// Stops the queue, and gives the runtime a mask of KFD's exceptions. False if it has not asked
  /// to hear of errors that way.
  bool raise(uint64_t exceptions);
  bool has_failed() const { return failed_; }

  uint64_t read_index() const { return read_index_; }
  uint64_t write_index() const { return shared_->write_dispatch_id; }
  amd_queue_t& shared() const { return *shared_; }

 private:
  struct alignas(64) Packet {
    uint16_t header;
    uint8_t vendor_format;
    std::array<std::byte, 53> body;
    hsa_signal_t completion;
  };
  static_assert(sizeof(Packet) == sizeof(hsa_kernel_dispatch_packet_t));

  AqlQueue(Machine& machine, const QueueLayout& layout, Packet* ring, amd_queue_t* shared);

  uint64_t slot() const { return read_index_ % (layout_.ring_size / sizeof(Packet)); }
  bool fetch();
  /// Whether the current packet, which is no dispatch, is done.
  bool try_packet();
  bool try_barrier(bool needs_all);
  bool try_barrier_value();
  /// Null for the null signal, and after failing the queue for a bad one.
  amd_signal_t* find_signal(hsa_signal_t signal);

  Machine* machine_;
  QueueLayout layout_;
  Packet* ring_;
  amd_queue_t* shared_;
  uint64_t read_index_;
  std::optional<Packet> current_;  ///< A copy, which the host cannot change while it is in use.
  uint64_t started_at_ = 0;
  bool failed_ = false;
};

}  // namespace wavestep::vgpu
