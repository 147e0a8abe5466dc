#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wavestep::wire {

enum class CallKind : uint32_t { Launch, GraphLaunch, HostFunction, Copy, Fill, Allocate, Free };

/// The packets that a call wrote to one HSA queue. Other threads' packets may lie between them.
struct PacketRange {
  uint64_t queue = 0;  ///< hsa_queue_t::id, which is never used twice.
  uint64_t begin = 0;
  uint64_t end = 0;  ///< Zero if the range is unused.
};

/// One call from the program into HIP. Fields that do not apply to it are zero.
struct HipCall {
  uint64_t number = 0;  ///< From 1, in the order in which calls began.
  std::array<char, 48> function{};
  CallKind kind{};
  int32_t thread = 0;
  uint64_t return_address = 0;
  uint64_t stream = 0;
  /// The kernel or graph that is launched, or the memory that is written, allocated or freed.
  uint64_t subject = 0;
  uint64_t source = 0;
  uint64_t size = 0;  ///< In bytes, where the call names one run of them.
  std::array<PacketRange, 6> packets{};
  int32_t status = 0;  ///< The hipError_t, once it has returned.
  bool has_returned = false;

  std::string_view name() const;
};

/// The most recent HIP calls of one process, and which call wrote each recent AQL packet. It knows
/// only HIP and HSA, not what GPU is below them. All zeros is an empty log.
///
/// Any thread of the program writes, and only to the call that it began. Readers in any process
/// never wait: what has been overwritten is reported as unknown.
class CallLog {
 public:
  static constexpr uint64_t kCapacity = 16384;

  /// Gives the call its number.
  uint64_t begin(const HipCall& call);
  /// Call before the packets become valid. Call 0 stands for no call.
  void add_packets(uint64_t number, uint64_t queue, uint64_t first, uint64_t count);
  void set_subject(uint64_t number, uint64_t subject);
  void end(uint64_t number, int32_t status);

  /// The number of the latest call.
  uint64_t size() const { return size_; }
  std::optional<HipCall> find(uint64_t number) const;
  std::optional<HipCall> writer_of(uint64_t queue, uint64_t packet) const;

 private:
  struct Slot {
    std::atomic<uint64_t> number;  ///< Zero while `call` is being replaced.
    HipCall call;
  };
  // Twice HIP's largest ring, for each of more queues than it keeps open.
  static constexpr uint64_t kPackets = 32768, kQueues = 32;

  HipCall* open_call(uint64_t number);

  std::atomic<uint64_t> size_;
  std::array<Slot, kCapacity> slots_;
  std::array<std::array<std::atomic<uint64_t>, kPackets>, kQueues> writers_;
};

}  // namespace wavestep::wire
