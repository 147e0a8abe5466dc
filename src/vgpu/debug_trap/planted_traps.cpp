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
  if (data.size() == context_save::kTrapSize && to_unsigned(data) == breakpoint_of(machine)) {
    covered_.try_emplace(address, word_at(machine, address));
  } else {
    covered_.erase(address);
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
