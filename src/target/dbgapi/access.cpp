#include "target/dbgapi/access.h"

#include <array>

#include "target/dbgapi/apertures.h"

namespace wavestep::target::dbgapi {
namespace {

using Kind = MemoryInstruction::Kind;
using Column = std::array<uint64_t, 64>;

/// Adds each lane's value of one or two registers. False if the wave has no such register.
bool add(Column& sums, const HaltedWave& wave, MemoryInstruction::Registers registers) {
  const unsigned lanes = wave.lane_count();
  for (unsigned half = 0; half < std::min(registers.count, 2U); ++half) {
    const unsigned number = registers.first + half;
    const std::optional<Bytes> words = wave.read_register(
        registers.is_vector ? amdgpu::vgpr(number, lanes) : amdgpu::sgpr(number));
    if (!words) return false;
    for (size_t lane = 0; lane < lanes; ++lane) {
      const ByteView word = ByteView(*words).subspan(registers.is_vector ? 4 * lane : 0, 4);
      sums[lane] += to_unsigned(word) << 32 * half;
    }
  }
  return true;
}

Address resolve(Kind kind, uint64_t address) {
  if (kind == Kind::Local || kLocalAperture.contains(address)) {
    return {static_cast<uint32_t>(address), AddressSpace::Local};
  }
  if (kPrivateAperture.contains(address)) {
    return {static_cast<uint32_t>(address), AddressSpace::PrivateLane};
  }
  return {address};
}

std::optional<std::vector<Access::Part>> parts_of(const HaltedWave& wave,
                                                  const MemoryInstruction& instruction) {
  if (instruction.addends.empty()) return std::nullopt;
  Column sums{};
  for (const MemoryInstruction::Registers& addend : instruction.addends) {
    if (!add(sums, wave, addend)) return std::nullopt;
  }
  std::vector<Access::Part> parts;
  for_each_lane(wave.active_lanes(), [&](unsigned lane) {
    for (const int64_t offset : instruction.offsets) {
      parts.push_back({lane, resolve(instruction.kind, sums[lane] + offset)});
    }
  });
  return parts;
}

}  // namespace

std::optional<Access> Access::next(const HaltedWave& wave) {
  const std::optional<symbols::Instruction> found = wave.instruction_at(wave.pc());
  const auto instruction = found ? MemoryInstruction::parse(found->text) : std::nullopt;
  if (!instruction) return std::nullopt;
  return Access{wave.pc(), *instruction, parts_of(wave, *instruction)};
}

std::optional<Access> Access::last(const HaltedWave& wave) {
  // Memory instructions have eight bytes, and since gfx12 those for vector memory have twelve.
  for (const unsigned size : {12, 8}) {
    const uint64_t pc = wave.pc() - size;
    const std::optional<symbols::Instruction> found = wave.instruction_at(pc);
    if (!found || found->size != size) continue;
    if (const std::optional<MemoryInstruction> instruction =
            MemoryInstruction::parse(found->text)) {
      return Access{pc, *instruction,
                    instruction->overwrites_address ? std::nullopt : parts_of(wave, *instruction)};
    }
  }
  return std::nullopt;
}

LaneMask Access::lanes_touching(Address begin, uint64_t size) const {
  LaneMask lanes = 0;
  for (const auto& [lane, address] : parts.value()) {
    if (address.space == begin.space && address.offset < begin.offset + size &&
        begin.offset < address.offset + instruction.size) {
      lanes |= lane_bit(lane);
    }
  }
  return lanes;
}

}  // namespace wavestep::target::dbgapi
