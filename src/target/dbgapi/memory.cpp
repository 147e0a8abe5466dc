#include "target/dbgapi/memory.h"

#include <algorithm>
#include <utility>

namespace wavestep::target::dbgapi {
namespace {

/// Calls `visit(trap, index in the trap, offset in the range)` for each byte under a trap.
void for_each_hidden_byte(auto& traps, uint64_t address, size_t size, auto visit) {
  auto trap = traps.upper_bound(address);
  if (trap != traps.begin()) --trap;
  for (; trap != traps.end() && trap->first < address + size; ++trap) {
    for (size_t index = 0; index < trap->second.original.size(); ++index) {
      const uint64_t offset = trap->first + index - address;
      if (offset < size) visit(trap->second, index, offset);
    }
  }
}

}  // namespace

const Architecture& Memory::architecture(abi::ArchitectureId id) {
  return architectures_.try_emplace(id, process_.library(), id).first->second;
}

size_t Memory::read(uint64_t address, ByteSpan out) const {
  const size_t count = process_.read(address, out);
  for_each_hidden_byte(traps_, address, count, [&](const Trap& trap, size_t index, size_t offset) {
    out[offset] = trap.original[index];
  });
  return count;
}

size_t Memory::write(uint64_t address, ByteView data) {
  Bytes with_traps(data.begin(), data.end());
  for_each_hidden_byte(traps_, address, data.size(), [&](Trap& trap, size_t index, size_t offset) {
    trap.original[index] = std::exchange(with_traps[offset], trap.instruction[index]);
  });
  return process_.write(address, with_traps);
}

const HostMapping* Memory::mapping_at(uint64_t address) {
  constexpr std::chrono::milliseconds kShelfLife{20};
  const auto find = [&]() -> const HostMapping* {
    const auto found = std::ranges::upper_bound(
        mappings_, address, {}, [](const HostMapping& mapping) { return mapping.range.end; });
    return found != mappings_.end() && found->range.contains(address) ? &*found : nullptr;
  };
  // The host's own memory is asked about far too often for the list to be read at each doubt.
  const HostMapping* const known = find();
  const bool is_hosts = known != nullptr && known->is_readable && !known->is_shared;
  if ((is_hosts || !are_mappings_doubted_) && Clock::now() - mappings_read_at_ < kShelfLife) {
    return known;
  }
  mappings_ = host_mappings(pid_);
  mappings_read_at_ = Clock::now();
  are_mappings_doubted_ = false;
  return find();
}

bool Memory::is_in_use(uint64_t address) {
  const HostMapping* const mapping = mapping_at(address);
  return mapping != nullptr && (mapping->is_readable || mapping->is_shared);
}

uint64_t Memory::device_bytes_at(uint64_t address, uint64_t limit) {
  uint64_t count = 0;
  while (count < limit) {
    const HostMapping* const mapping = mapping_at(address + count);
    if (mapping == nullptr || !mapping->is_shared) break;
    count = mapping->range.end - address;
  }
  return std::min(count, limit);
}

AddressRange Memory::reach(uint64_t address, uint64_t size) {
  const uint64_t pinned = is_in_use(address) ? address : pins_.host_address_of(address);
  return AddressRange{0, pinned != address ? size : device_bytes_at(address, size)} + pinned;
}

bool Memory::holds(uint64_t address, const Bytes& instruction) const {
  Bytes code(instruction.size());
  return process_.read(address, code) == code.size() && code == instruction;
}

void Memory::plant(uint64_t address) {
  if (!traps_.contains(address)) {
    Trap trap{architecture(inventory_.architecture_at(address)).breakpoint_instruction()};
    const size_t size = trap.instruction.size();
    trap.original.resize(size);
    process_.suspend_queues();
    if (process_.read(address, trap.original) != size ||
        process_.write(address, trap.instruction) != size) {
      fail_to_access({address});
    }
    traps_.emplace(address, std::move(trap));
  }
  ++traps_.at(address).users;
}

void Memory::remove(uint64_t address) {
  const auto trap = traps_.find(address);
  if (trap == traps_.end() || --trap->second.users != 0) return;
  restore(address, traps_.extract(trap).mapped());
}

void Memory::remove_all_traps() {
  for (const auto& [address, trap] : std::exchange(traps_, {})) restore(address, trap);
}

void Memory::restore(uint64_t address, const Trap& trap) {
  process_.suspend_queues();
  // Its code may have been unloaded, and the memory put to another use.
  if (holds(address, trap.instruction)) process_.write(address, trap.original);
}

const Bytes* Memory::under_trap(uint64_t address) const {
  const auto trap = traps_.find(address);
  return trap != traps_.end() ? &trap->second.original : nullptr;
}

bool Memory::has_foreign_trap(uint64_t address, const Architecture& architecture) const {
  return !traps_.contains(address) && holds(address, architecture.breakpoint_instruction());
}

void Memory::set_lifted(uint64_t address, bool is_lifted) {
  if (const auto trap = traps_.find(address); trap != traps_.end()) {
    process_.write(address, is_lifted ? trap->second.original : trap->second.instruction);
  }
}

}  // namespace wavestep::target::dbgapi
