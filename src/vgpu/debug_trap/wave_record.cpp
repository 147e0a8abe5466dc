#include "vgpu/debug_trap/wave_record.h"

#include <algorithm>
#include <cstring>

namespace wavestep::vgpu {

namespace cs = context_save;

std::shared_ptr<const Motion> single_step() {
  static const auto course = std::make_shared<const Motion>(Motion::instruction());
  return course;
}

uint32_t traps_of(const WaveEvent& event, cs::Family family) {
  switch (event.kind) {
    case WaveEventKind::Arrived: return cs::trap_of_step(family);
    case WaveEventKind::MemoryFault: return cs::kTrapMemory | cs::kTrapPageFault;
    case WaveEventKind::ApertureViolation: return cs::kTrapMemory;
    case WaveEventKind::IllegalInstruction:
    case WaveEventKind::UnimplementedInstruction: return cs::kTrapIllegalInstruction;
    case WaveEventKind::ArithmeticException: return event.fault.causes;
    default: return 0;
  }
}

uint8_t trap_id_of(const WaveEvent& event, Machine& machine) {
  switch (event.kind) {
    case WaveEventKind::Breakpoint: return cs::kBreakpointTrap;
    case WaveEventKind::Abort: return cs::kAbortTrap;
    case WaveEventKind::DebugTrap: return cs::kDebugTrap;
    case WaveEventKind::OtherTrap: break;
    default: return 0;
  }
  uint32_t word = 0;
  machine.memory.read(event.pc, writable_bytes_of(word));
  // If the trap is not there any more, a debugger has just taken it out.
  const bool is_there = word >> 16 == cs::trap_instruction(machine.family, 0) >> 16;
  return is_there ? static_cast<uint8_t>(word) : cs::kBreakpointTrap;
}

cs::Registers scalars_of(const ResidentWave& wave, const cs::Temporaries& temporaries) {
  const WaveState& state = wave.state;
  cs::Registers registers{.pc = state.pc,
                          .exec = state.pair(kExec),
                          .vcc = state.pair(kVcc),
                          .flat_scratch = state.pair(kFlatScratch),
                          .m0 = state.scalars[kM0],
                          .status = state.status(),
                          .trap_status = state.trap_status,
                          .mode = state.mode,
                          .temporaries = temporaries};
  std::copy_n(state.scalars.begin(), state.arch->sgprs, registers.sgprs.begin());
  if (wave.phase == ResidentWave::Phase::AtBarrier) registers.status |= cs::kStatusInBarrier;
  if (wave.standing != ResidentWave::Standing::Live) registers.status |= cs::kStatusHalt;
  return registers;
}

void set_scalars(WaveState& wave, const cs::Registers& registers) {
  wave.pc = registers.pc & ~uint64_t{3};
  wave.set_pair(kExec, registers.exec);
  wave.set_pair(kVcc, registers.vcc);
  wave.set_pair(kFlatScratch, registers.flat_scratch);
  wave.scalars[kM0] = registers.m0;
  wave.scc = (registers.status & cs::kStatusScc) != 0;
  wave.trap_status = registers.trap_status;
  wave.mode = registers.mode;
  std::copy_n(registers.sgprs.begin(), wave.arch->sgprs, wave.scalars.begin());
}

void save_vectors(const WaveState& wave, ByteSpan out) {
  const size_t row_size = wave.lane_count * sizeof(uint32_t);
  for (size_t row = 0; row < wave.vgpr_count + wave.agpr_count; ++row) {
    std::memcpy(&out[row * row_size], wave.rows[row].data(), row_size);
  }
}

void load_vectors(WaveState& wave, ByteView bytes, AddressRange changed) {
  const size_t row_size = wave.lane_count * sizeof(uint32_t);
  for (size_t row = changed.begin / row_size;
       row < wave.vgpr_count + wave.agpr_count && row * row_size < changed.end; ++row) {
    std::memcpy(wave.rows[row].data(), &bytes[row * row_size], row_size);
  }
}

}  // namespace wavestep::vgpu
