#include "shim/padded_blocks.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "shim/containers.h"
#include "shim/interpose.h"
#include "shim/notes.h"

namespace wavestep::shim {
namespace {

using Verb = wire::MemoryNote::Verb;

constexpr uint64_t kPage = 4096;
// Padding is never touched, so it costs only addresses and the GPU's allowance.
constexpr uint64_t kLeastPadding = 64 << 10, kMostPadding = 4 << 20, kWidelyPaddedBlocks = 16384;
constexpr uint64_t kQuarantinedBytes = uint64_t{1} << 30, kQuarantinedBlocks = 4096;

struct Block {
  uint64_t size = 0;
  uint64_t room = 0;
  bool is_claimed = false;
};

// All of these are used with the lock.
constinit Table blocks;
constinit uint64_t block_count = 0;
/// Addresses and their room, from the oldest.
constinit std::array<std::pair<uint64_t, uint64_t>, kQuarantinedBlocks> quarantine{};
constinit uint64_t first_quarantined = 0, quarantined_end = 0, quarantined_bytes = 0;

Block* block_at(uint64_t address) { return object_at<Block>(blocks.find(address)); }

uint64_t room_for(uint64_t size) {
  const LogLock lock;
  const uint64_t padding =
      block_count < kWidelyPaddedBlocks ? std::clamp(size, kLeastPadding, kMostPadding) : kPage;
  return std::max(size, (size + padding + kPage - 1) / kPage * kPage);
}

/// Gives its room, or zero if it is not known.
uint64_t forget_block(uint64_t address) {
  const LogLock lock;
  auto* const block = object_at<Block>(blocks.erase(address));
  if (block == nullptr) return 0;
  const uint64_t room = block->room;
  std::free(block);
  --block_count;
  return room;
}

hsa_status_t release(uint64_t address) {
  DECLARE_ORIGINAL(hsa_amd_memory_pool_free);
  if (checks_memory()) send_note({.verb = Verb::Released, .address = address});
  return original(object_at<void>(address));
}

/// Takes out the oldest block. Gives zero if there is none.
uint64_t take_oldest() {
  if (first_quarantined == quarantined_end) return 0;
  const auto [address, room] = quarantine[first_quarantined++ % kQuarantinedBlocks];
  quarantined_bytes -= room;
  return address;
}

/// Gives a block that has to be released before there is room for this one, or else zero.
uint64_t try_to_quarantine(uint64_t address, uint64_t room) {
  const LogLock lock;
  const uint64_t count = quarantined_end - first_quarantined;
  if (count == kQuarantinedBlocks || (count != 0 && quarantined_bytes + room > kQuarantinedBytes))
    return take_oldest();
  quarantine[quarantined_end++ % kQuarantinedBlocks] = {address, room};
  quarantined_bytes += room;
  return 0;
}

}  // namespace

uint64_t claim_block(uint64_t address) {
  const LogLock lock;
  Block* const block = block_at(address);
  return block == nullptr || std::exchange(block->is_claimed, true) ? 0 : block->room;
}

bool is_claimed(uint64_t address) {
  const LogLock lock;
  const Block* const block = block_at(address);
  return block != nullptr && block->is_claimed;
}

bool empty_quarantine() {
  const auto next = [] {
    const LogLock lock;
    return take_oldest();
  };
  bool had_any = false;
  for (uint64_t address = next(); address != 0; address = next(), had_any = true) release(address);
  return had_any;
}

INTERPOSE hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size,
                                                    uint32_t flags, void** result) {
  DECLARE_ORIGINAL(hsa_amd_memory_pool_allocate);
  const bool pads = size != 0 && checks_memory();
  uint64_t room = pads ? room_for(size) : size;
  hsa_status_t status = original(pool, room, flags, result);
  // What the program can have without checks, it can have with them.
  if (status != HSA_STATUS_SUCCESS && empty_quarantine())
    status = original(pool, room, flags, result);
  if (status != HSA_STATUS_SUCCESS && pads) status = original(pool, room = size, flags, result);
  if (status != HSA_STATUS_SUCCESS || !pads) return status;

  forget_block(address_of(*result));
  const LogLock lock;
  blocks.set(address_of(*result), address_of(make(Block{size, room})));
  ++block_count;
  return status;
}

INTERPOSE hsa_status_t hsa_amd_memory_pool_free(void* memory) {
  const uint64_t address = address_of(memory), room = forget_block(address);
  if (room == 0 || !checks_memory()) return release(address);
  while (const uint64_t oldest = try_to_quarantine(address, room)) release(oldest);
  return HSA_STATUS_SUCCESS;
}

// The runtime insists on the size that it has allocated.
INTERPOSE hsa_status_t hsa_amd_ipc_memory_create(void* memory, size_t size,
                                                 hsa_amd_ipc_memory_t* handle) {
  DECLARE_ORIGINAL(hsa_amd_ipc_memory_create);
  if (checks_memory()) send_note({.verb = Verb::Exported, .address = address_of(memory)});
  {
    const LogLock lock;
    const Block* const block = block_at(address_of(memory));
    if (block != nullptr && size >= block->size) size = block->room;
  }
  return original(memory, size, handle);
}

}  // namespace wavestep::shim
