#include "target/dbgapi/memory.h"

#include <algorithm>

namespace wavestep::target::dbgapi {
namespace {

/// Calls `visit` with each original byte under a trap in the range, and its offset in the range.
void for_each_hidden_byte(auto& traps, uint64_t address, size_t size, auto visit) {
  auto trap = traps.upper_bound(address);
  if (trap != traps.begin()) --trap;
  for (; trap != traps.end() && trap->first < address + size; ++trap) {
    for (uint64_t offset = trap->first - address; auto& original : trap->second.original) {
      if (offset < size) visit(original, offset, trap->first);
      ++offset;
    }
  }
}

}  // namespace

const Architecture& Memory::architecture(abi::ArchitectureId id) {
  return architectures_.try_emplace(id, process_.library(), id).first->second;
}

size_t Memory::read(uint64_t address, ByteSpan out) const {
  const size_t count = process_.read(address, out);
  for_each_hidden_byte(traps_, address, count, [&](std::byte original, size_t offset, uint64_t) {
    out[offset] = original;
  });
  return count;
}

size_t Memory::write(uint64_t address, ByteView data) {
  Bytes with_traps(data.begin(), data.end());
  for_each_hidden_byte(traps_, address, data.size(),
                       [&](std::byte& original, size_t offset, uint64_t trap) {
                         original = data[offset];
                         with_traps[offset] = trap_instruction_[address + offset - trap];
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
  // The host's own memory is asked about far too often for the list to be read each time.
  const HostMapping* const known = find();
  if (known != nullptr && known->is_readable && !known->is_shared) return known;
  if (Clock::now() - mappings_read_at_ < kShelfLife) return known;
  mappings_ = host_mappings(pid_);
  mappings_read_at_ = Clock::now();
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

// All GPUs have the same one, so it does not matter whose code an address is in.
const Bytes& Memory::trap_instruction() {
  if (!trap_instruction_.empty()) return trap_instruction_;
  for (const AgentId agent : process_.list(process_.api().process_agent_list)) {
    const auto id =
        process_.library().find<abi::ArchitectureId>(agent, abi::AgentInfo::Architecture);
    if (id) return trap_instruction_ = architecture(*id).breakpoint_instruction();
  }
  fail("The process has no GPU that can be debugged.");
}

bool Memory::holds_trap_instruction(uint64_t address) {
  Bytes code(trap_instruction().size());
  return process_.read(address, code) == code.size() && code == trap_instruction();
}

void Memory::plant(uint64_t address) {
  if (!traps_.contains(address)) {
    Bytes original(trap_instruction().size());
    process_.suspend_queues();
    if (process_.read(address, original) != original.size() ||
        process_.write(address, trap_instruction()) != original.size()) {
      fail_to_access({address});
    }
    traps_[address].original = std::move(original);
  }
  ++traps_[address].users;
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
  if (holds_trap_instruction(address)) process_.write(address, trap.original);
}

const Bytes* Memory::under_trap(uint64_t address) const {
  const auto trap = traps_.find(address);
  return trap != traps_.end() ? &trap->second.original : nullptr;
}

bool Memory::has_foreign_trap(uint64_t address) {
  return !traps_.contains(address) && holds_trap_instruction(address);
}

void Memory::set_lifted(uint64_t address, bool is_lifted) {
  if (const Bytes* const original = under_trap(address)) {
    process_.write(address, is_lifted ? *original : trap_instruction());
  }
}

}  // namespace wavestep::target::dbgapi
