#include "target/ptrace/detours.h"

#include <array>

#include "target/ptrace/x86_relocation.h"

namespace wavestep::target {
namespace {

constexpr size_t kSlotSize = 32;
constexpr size_t kMappingSize = 16384;
constexpr uint64_t kGigabyte = 1 << 30;

// jmp *0(%rip), which takes its target from the eight bytes after it.
constexpr std::array<uint8_t, 6> kJump = {0xff, 0x25, 0, 0, 0, 0};
static_assert(kLongestX86Instruction + kJump.size() + sizeof(uint64_t) <= kSlotSize);

}  // namespace

std::optional<Detour> Detours::around(uint64_t address, ProcessMemory& memory,
                                      const MapCode& map_code) {
  if (const auto known = built_.find(address); known != built_.end()) return known->second;
  return built_[address] = build(address, memory, map_code);
}

std::optional<Detour> Detours::build(uint64_t address, ProcessMemory& memory,
                                     const MapCode& map_code) {
  Bytes code(kLongestX86Instruction);
  code.resize(memory.read(address, code));
  if (!relocate_instruction(code, address, address)) return std::nullopt;

  AddressRange& room = room_[address / kGigabyte];
  if (room.empty()) {
    const uint64_t hint = address > kGigabyte ? address - kGigabyte / 4 : address + kGigabyte;
    const std::optional<uint64_t> mapping = map_code(hint, kMappingSize);
    if (!mapping) return std::nullopt;
    room = {*mapping, *mapping + kMappingSize};
  }

  const std::optional<Bytes> copy = relocate_instruction(code, address, room.begin);
  if (!copy) return std::nullopt;
  const Detour detour{.original = address, .copy = room.begin, .size = copy->size()};
  const uint64_t next = address + detour.size;
  memory.write(detour.copy, *copy);
  memory.write(detour.copy + detour.size, bytes_of(kJump));
  memory.write(detour.copy + detour.size + kJump.size(), bytes_of(next));
  room.begin += kSlotSize;
  return detour;
}

void Detours::forget(AddressRange range) {
  std::erase_if(built_, [&](const auto& entry) {
    return entry.first < range.end && entry.first + kLongestX86Instruction > range.begin;
  });
}

}  // namespace wavestep::target
