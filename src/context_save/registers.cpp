#include "context_save/registers.h"

#include <algorithm>
#include <cstring>

#include "context_save/bit_field.h"
#include "support/error.h"

namespace wavestep::context_save {
namespace {

// Which temporary holds what.
constexpr unsigned kWaveId = 4, kStopState = 6, kParkedLow = 7, kWorkgroup = 8, kPlace = 11;
// In kStopState.
constexpr BitField kPacket{0, 25}, kTrapId{25, 4}, kWasHalted{29, 1}, kIsStopped{30, 1},
    kHasNoOrigin{31, 1};
// In kPlace.
constexpr BitField kWaveInWorkgroup{0, 6}, kParkedHigh{7, 16}, kCdna3Packet{6, 25},
    kCdna3HasTrapState{31, 1};

/// Of the SGPRs, the last that an instruction can name are VCC, and on CDNA also XNACK_MASK and
/// FLAT_SCRATCH.
unsigned aliases_end(const Shape& shape) { return std::min(shape.sgprs, 108U); }

/// Calls `move(index of its first word, bytes)` for each part of the registers.
template <class Self, class Move>
void each_part(Family family, const Shape& shape, Self& registers, Move move) {
  const auto part = [&](unsigned word, auto& value) { move(word, std::span(&value, 1)); };
  const bool is_rdna = family == Family::Rdna3;
  const unsigned hardware = shape.sgprs;
  move(0, std::span(registers.sgprs).first(usable_sgprs(family, shape)));
  part(aliases_end(shape) - 2, registers.vcc);
  part(is_rdna ? hardware + 9 : aliases_end(shape) - 6, registers.flat_scratch);
  part(hardware, registers.m0);
  part(hardware + 1, registers.pc);
  part(hardware + 3, registers.exec);
  part(hardware + 5, registers.status);
  part(hardware + 6, registers.trap_status);
  part(hardware + (is_rdna ? 8 : 9), registers.mode);
  part(hardware + 16, registers.temporaries.words);
}

void check_size(const Shape& shape, size_t size) {
  invariant(size == Record{.shape = shape}.scalars().size(), "the bytes are a record's scalars");
}

}  // namespace

uint32_t trap_of_step(Family family) {
  switch (family) {
    case Family::Cdna2: return 0;
    case Family::Cdna3: return 1 << 25;
    case Family::Rdna3: break;
  }
  return 1 << 20;
}

uint32_t trap_instruction(Family family, uint8_t trap_id) {
  return (family == Family::Rdna3 ? 0xbf90'0000 : 0xbf92'0000) | trap_id;
}

Temporaries Temporaries::at_launch(Family family, const Origin& origin) {
  Temporaries result;
  std::ranges::copy(origin.workgroup, &result.words[kWorkgroup]);
  kWaveInWorkgroup.set(result.words[kPlace], origin.wave_in_workgroup);
  if (family == Family::Cdna3) {
    kCdna3Packet.set(result.words[kPlace], origin.packet_slot);
  } else {
    kPacket.set(result.words[kStopState], origin.packet_slot);
  }
  return result;
}

std::optional<Origin> Temporaries::origin(Family family) const {
  // On CDNA 3 the stop state is garbage until the wave's first trap.
  const bool is_cdna3 = family == Family::Cdna3;
  const bool has_stop_state = !is_cdna3 || kCdna3HasTrapState.in(words[kPlace]) != 0;
  if (has_stop_state && kHasNoOrigin.in(words[kStopState]) != 0) return std::nullopt;
  return Origin{is_cdna3 ? kCdna3Packet.in(words[kPlace]) : kPacket.in(words[kStopState]),
                {words[kWorkgroup], words[kWorkgroup + 1], words[kWorkgroup + 2]},
                kWaveInWorkgroup.in(words[kPlace])};
}

uint64_t Temporaries::wave_id() const {
  return uint64_t{words[kWaveId + 1]} << 32 | words[kWaveId];
}

void Temporaries::set_wave_id(uint64_t id) {
  words[kWaveId] = id;
  words[kWaveId + 1] = id >> 32;
}

void Temporaries::note_stop(Family family, uint64_t pc, uint8_t trap_id) {
  kTrapId.set(words[kStopState], std::min<uint32_t>(trap_id, kTrapId.max()));
  kWasHalted.set(words[kStopState], 0);
  kIsStopped.set(words[kStopState], 1);
  if (family == Family::Cdna3) {
    kCdna3HasTrapState.set(words[kPlace], 1);
  } else {
    words[kParkedLow] = pc;
    kParkedHigh.set(words[kPlace], pc >> 32);
  }
}

bool Temporaries::is_stopped(Family family) const {
  return kIsStopped.in(words[kStopState]) != 0 &&
         (family != Family::Cdna3 || kCdna3HasTrapState.in(words[kPlace]) != 0);
}

uint8_t Temporaries::trap_id() const { return kTrapId.in(words[kStopState]); }

std::optional<uint64_t> Temporaries::parked_pc(Family family) const {
  if (family == Family::Cdna3 || !is_stopped(family)) return std::nullopt;
  return uint64_t{kParkedHigh.in(words[kPlace])} << 32 | words[kParkedLow];
}

StopCause stop_cause(Family family, const Temporaries& temporaries, uint32_t trap_status,
                     uint32_t mode) {
  if (!temporaries.is_stopped(family)) return StopCause::None;
  const uint32_t enabled = mode >> kModeFirstTrap;
  if ((trap_status & kTrapPageFault) != 0) return StopCause::MemoryViolation;
  if ((trap_status & kTrapMemory) != 0) return StopCause::ApertureViolation;
  if ((trap_status & kTrapIllegalInstruction) != 0) return StopCause::IllegalInstruction;
  if ((trap_status & enabled & kTrapArithmetic) != 0) return StopCause::Arithmetic;
  switch (temporaries.trap_id()) {
    case 0: break;
    case kBreakpointTrap: return StopCause::Breakpoint;
    case kAbortTrap: return StopCause::Abort;
    case kDebugTrap: return StopCause::DebugTrap;
    default: return StopCause::OtherTrap;
  }
  const bool has_watch_hit = (enabled & kTrapFirstWatch) != 0 && (trap_status & kTrapWatches) != 0;
  return has_watch_hit ? StopCause::Watch : StopCause::Debugger;
}

unsigned usable_sgprs(Family family, const Shape& shape) {
  return aliases_end(shape) - (family == Family::Rdna3 ? 2 : 6);
}

void encode_registers(Family family, const Shape& shape, const Registers& registers, ByteSpan out) {
  check_size(shape, out.size());
  std::ranges::fill(out, std::byte{});
  each_part(family, shape, registers, [&](unsigned word, auto part) {
    std::memcpy(&out[word * sizeof(uint32_t)], part.data(), part.size_bytes());
  });
}

Registers decode_registers(Family family, const Shape& shape, ByteView bytes) {
  check_size(shape, bytes.size());
  Registers registers;
  each_part(family, shape, registers, [&](unsigned word, auto part) {
    std::memcpy(part.data(), &bytes[word * sizeof(uint32_t)], part.size_bytes());
  });
  return registers;
}

}  // namespace wavestep::context_save
