#include "vgpu/debug_trap/planted_traps.h"

#include <utility>

#include "context_save/registers.h"

namespace wavestep::vgpu {
namespace {

uint32_t breakpoint_of(const Machine& machine) {
  return context_save::trap_instruction(machine.family, context_save::kBreakpointTrap);
}

uint32_t word_at(Machine& machine, uint64_t address) {
  uint32_t word = 0;
  machine.memory.read(address, writable_bytes_of(word));
  return word;
}

}  // namespace

size_t PlantedTraps::write(Machine& machine, uint64_t address, ByteView data) {
  const std::optional<Mapping> mapping = machine.memory.mapping_at(address);
  if (!mapping) return 0;
  const uint32_t trap = breakpoint_of(machine), before = word_at(machine, address);
  if (data.size() != sizeof trap || to_unsigned(data) != trap) {
    covered_.erase(address);
  } else if (before != trap) {
    covered_[address] = before;
    machine.code.note_trap(address, trap, before);
  }
  const size_t written = machine.memory.write(address, data);
  if (mapping->is_executable) machine.code.invalidate();
  return written;
}

void PlantedTraps::remove_all(Machine& machine) {
  for (const auto& [address, word] : std::exchange(covered_, {})) {
    if (word_at(machine, address) == breakpoint_of(machine))
      write(machine, address, bytes_of(word));
  }
}

}  // namespace wavestep::vgpu
