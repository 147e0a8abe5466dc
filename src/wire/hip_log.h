#pragma once

#include <hsa/hsa.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

// What the shim writes down about a program's use of HIP. It lies in the program's own memory and
// knows only HIP and HSA, so it serves whatever GPU is below them. Readers in other processes never
// wait: what has been overwritten is unknown to them. Every `uint64_t` that "points" is an address
// in the program.

namespace wavestep::wire {

/// The shim's variable that points to the `HipLog`. It is null until the first call.
constexpr const char* kHipLogSymbol = "wavestep_hip_log";

/// The latest entries of a sequence that is numbered from 1. An entry begins with its `number`.
template <class Entry, uint64_t Capacity>
struct Ring {
  static constexpr uint64_t kCapacity = Capacity;

  /// Gives the entry its number.
  uint64_t add(Entry entry) {
    const uint64_t number = ++std::atomic_ref(size);
    Entry& slot = slots[number % Capacity];
    std::atomic_ref(slot.number) = entry.number = 0;
    slot = entry;
    std::atomic_ref(slot.number) = number;
    return number;
  }

  /// Null once it is overwritten.
  Entry* find(uint64_t number) {
    Entry& slot = slots[number % Capacity];
    return number != 0 && std::atomic_ref(slot.number) == number ? &slot : nullptr;
  }

  uint64_t size;
  std::array<Entry, Capacity> slots;
};

/// A HIP function and a host stack from which it was called. Never changed or freed.
struct CallSite {
  std::array<char, 48> function{};
  uint64_t depth = 0;
  std::array<uint64_t, 64> return_addresses{};  ///< Innermost first. Only `depth` of them exist.
};

enum class CallKind : uint32_t {
  Launch,
  HostFunction,
  Copy,
  Fill,
  AllocateDevice,
  AllocateShared,  ///< Managed, pinned or registered: the host can reach it too.
  Free,
  BeginCapture,
  AddNode,
  SetNode,
  DestroyNode,
  CloneGraph,
  DestroyGraph,
  Instantiate,
  UpdateInstance,
  UpdateNode,
  EnableNode,
  GraphLaunch,
  DestroyInstance,
};

/// Points to a `Graph`, which is gone once its serial is another.
struct GraphReference {
  uint64_t address = 0;
  uint64_t serial = 0;

  bool operator==(const GraphReference&) const = default;
};

/// One call from the program into HIP.
struct Call {
  uint64_t number = 0;
  uint64_t site = 0;  ///< Points to a `CallSite`.
  CallKind kind{};
  int32_t thread = 0;
  uint64_t first_step = 0;  ///< Other threads' steps may lie between the two.
  uint64_t last_step = 0;
  bool has_returned = false;
  uint64_t ordering = 0;  ///< The entry that submitted its work, if it has any.

  // Of a graph launch.
  GraphReference graph;
  uint64_t launch = 0;         ///< From 1, for each instantiated graph.
  uint64_t previous_call = 0;  ///< The launch before it.
};

enum class OrderingKind : uint32_t {
  Submit,
  SubmitAnywhere,  ///< To streams that are not known, or with waits and signals that are not.
  RecordEvent,
  WaitForEvent,
  CallHost,    ///< The stream lets the host know how far it is, and may wait for it.
  WaitForAny,  ///< The stream waits for a word in memory, whoever writes it.
  // The host has waited, or has been told that there is no need.
  StreamIsDone,
  EventIsDone,
  AllIsDone,
  /// An asynchronous copy has returned. HIP has waited for it if either side is pageable.
  CopyReturned,

  CreateEvent,
  DestroyEvent,
  CreateStream,
  CreateNonBlockingStream,
  DestroyStream,

  ChangeAllocations,
  AddManagedVariable,
  ShareMemory,  ///< With another process.
};

/// Something that bears on the order of the GPU's work. Fields that do not apply are zero.
struct Ordering {
  /// The special streams, besides null.
  static constexpr uint64_t kLegacyStream = 1, kStreamPerThread = 2;

  uint64_t number = 0;
  OrderingKind kind{};
  int32_t thread = 0;  ///< For `kStreamPerThread`.
  uint64_t stream = 0;
  uint64_t event = 0;
  /// The two sides of a copy, less any that is a device variable; or a variable's start and end.
  std::array<uint64_t, 2> addresses{};
};

/// Something that a call gave the GPU to do. All transfers are logged, and the packets of graphs.
struct Step {
  struct Packet {
    uint64_t queue = 0;  ///< hsa_queue_t::id, which is never used twice.
    uint64_t index = 0;
    /// The rest is copied after the GPU may have started on it, and is in the queue until then.
    bool is_copied = false;
    hsa_kernel_dispatch_packet_t contents{};
    uint64_t argument_hash = 0;                 ///< Zero if it is not known.
    std::array<uint64_t, 6> first_arguments{};  ///< These tell what a copy or fill works on.
  };
  /// A copy that HIP left to the HSA runtime.
  struct Transfer {
    uint64_t to = 0, to_size = 0, from = 0, from_size = 0;
    /// Points to the value that is positive until it has finished. Zero once that is reused.
    uint64_t signal_value = 0;
  };

  uint64_t number = 0;
  uint64_t call = 0;
  bool is_transfer = false;
  Packet packet;
  Transfer transfer;
};

/// A copy or fill that a call has asked for, or that a graph has among its nodes as it is launched.
struct Movement {
  /// Rows that are `pitch` bytes apart, in slices that are `rows_in_slice` rows apart.
  struct Side {
    uint64_t address = 0;
    uint64_t pitch = 0;
    uint64_t rows_in_slice = 0;
  };

  uint64_t number = 0;
  uint64_t call = 0;
  uint64_t site = 0;  ///< Of the call, or of the one that made the node.
  bool is_fill = false;
  Side to, from;       ///< An address that is not known is zero.
  uint64_t width = 0;  ///< Of a row, in bytes.
  uint64_t rows = 1, slices = 1;
};

struct Queue {
  uint64_t address;  ///< Points to its amd_queue_t. Zero if the slot is free.
  uint64_t id;
  uint64_t ring;
  uint64_t packets;
};

/// The call that wrote a packet, or zero.
struct Writer {
  uint64_t index;
  uint64_t call;
};

struct Allocation {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t call = 0;  ///< Tells the newer from the older.
  uint64_t site = 0;
  uint64_t freed_at = 0;  ///< A site, or zero while it lives.
  bool is_device_only = false;
};

/// Never freed.
struct Kernel {
  struct Argument {
    uint32_t offset = 0;
    uint32_t size = 0;

    bool operator==(const Argument&) const = default;
  };

  uint64_t name = 0;  ///< Points to its linkage name.
  uint64_t name_length = 0;
  uint64_t arguments = 0;  ///< Points to the explicit ones. Zero if they are not known.
  uint64_t argument_count = 0;
};

/// FNV-1a.
class Hash {
 public:
  Hash& add(const void* data, size_t size) {
    for (const uint8_t byte : std::span(static_cast<const uint8_t*>(data), size)) {
      value_ = (value_ ^ byte) * 0x100'0000'01b3;
    }
    return *this;
  }
  /// Leaves out the padding between arguments, which holds anything.
  Hash& add(const void* segment, std::span<const Kernel::Argument> arguments) {
    for (const auto& [offset, size] : arguments) {
      add(static_cast<const uint8_t*>(segment) + offset, size);
    }
    return *this;
  }
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0xcbf2'9ce4'8422'2325;
};

enum class NodeKind : uint32_t {
  Other,
  Kernel,
  Copy,
  Fill,
  Host,
  Child,
  Empty,
  WaitEvent,
  RecordEvent,
  Allocate,
  Free,
};

/// What a node does. Fields that do not apply, or are not known, are zero.
struct NodeParameters {
  uint64_t kernel = 0;  ///< Points to a `Kernel`.
  std::array<uint32_t, 3> blocks{}, threads{};
  uint32_t shared_size = 0;
  uint64_t argument_hash = 0;
  std::array<std::byte, 192> arguments{};  ///< The start of the kernel's argument segment.

  /// What is written, allocated or freed, or the host's function. For a device variable, the
  /// address that stands for it on the host.
  uint64_t subject = 0;
  uint64_t source = 0;  ///< What is read, the value of a fill, or the host function's argument.
  uint64_t size = 0;
  bool has_variable = false;  ///< `subject` or `source` stands for a device variable.

  bool operator==(const NodeParameters&) const = default;
};

/// Nodes are numbered from 1 in the order in which they were made, and a child graph's come after
/// all of its parent's.
struct Node {
  NodeKind kind{};
  uint32_t parent = 0;      ///< The number of the child-graph node that holds it, if any.
  uint64_t made_at = 0;     ///< A site, if it is known.
  uint64_t updated_at = 0;  ///< Likewise, for the last change since instantiation.
  bool is_captured = false;
  bool is_enabled = true;
  NodeParameters parameters;
};

/// In the runtime's own order, on which the order of its packets depends.
struct Edge {
  uint32_t from = 0, to = 0;

  bool operator==(const Edge&) const = default;
};

/// An instantiated graph as it was for some of its launches. Its nodes follow, and then its edges.
struct Graph {
  uint64_t serial = 0;
  uint64_t number = 0;
  uint64_t instantiated_at = 0;  ///< A site.
  uint32_t node_count = 0;
  uint32_t edge_count = 0;
  /// As hipRuntimeGetVersion gives it. Zero if the order of the nodes' packets cannot be foreseen.
  int32_t runtime_version = 0;
};

/// A hipGraphExec_t.
struct Instance {
  uint64_t number = 0;
  GraphReference graph;  ///< For the next launch.
  uint64_t launches = 0;
  uint64_t last_call = 0;  ///< That launched it.
  bool is_destroyed = false;
};

/// All zeros is an empty log. Core files hold it, so it may only grow at its end.
struct HipLog {
  static constexpr uint64_t kQueues = 128, kAllocations = 1 << 20;
  /// Twice HIP's largest ring, because an index is taken before there is room for its packet.
  static constexpr uint64_t kWriters = 32768;

  Ring<Call, 1 << 16> calls;
  Ring<Step, 1 << 16> steps;
  Ring<Instance, 1 << 16> instances;
  Ring<Ordering, 1 << 16> orderings;
  std::array<Queue, kQueues> queues;
  std::array<std::array<Writer, kWriters>, kQueues> writers;
  /// Those that live, and those freed last. In no order.
  uint64_t allocation_count;
  std::array<Allocation, kAllocations> allocations;
  Ring<Movement, 1 << 16> movements;
};

}  // namespace wavestep::wire
