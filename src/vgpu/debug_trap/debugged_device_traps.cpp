// What the hardware and ROCr's trap handler do between a wave's trap and its halt. The device stops
// a wave before an instruction that is to trap, and hardware stops it after.

#include "vgpu/debug_trap/debugged_device.h"
#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {
namespace {

namespace cs = context_save;
using wire::Exception;

Exception exception_of(WaveEventKind kind) {
  switch (kind) {
    case WaveEventKind::MemoryFault: return Exception::WaveMemoryViolation;
    case WaveEventKind::ApertureViolation: return Exception::WaveApertureViolation;
    case WaveEventKind::IllegalInstruction:
    case WaveEventKind::UnimplementedInstruction: return Exception::WaveIllegalInstruction;
    case WaveEventKind::ArithmeticException: return Exception::WaveMathError;
    case WaveEventKind::Abort: return Exception::WaveAbort;
    default: return Exception::WaveTrap;
  }
}

}  // namespace

void DebuggedDevice::note_motion(const Workgroup& workgroup) {
  queue_of(workgroup).waves.note_motion(workgroup);
}

bool DebuggedDevice::catch_up(Workgroup& workgroup, unsigned index) {
  ResidentWave& wave = workgroup.waves[index];
  const WaveEventKind kind = wave.event->kind;
  if (kind != WaveEventKind::Watch && kind != WaveEventKind::ArithmeticException) return true;
  const WaveEvent event = *wave.event;
  runner_.complete_access(workgroup, index);
  if (wave.event) return true;
  wave.event = event;

  WaveState& state = wave.state;
  if (kind == WaveEventKind::Watch) {
    const uint32_t traps = watches_.traps_for(workgroup.dispatch->gpu, event.hits);
    if (traps == 0 || (state.mode >> cs::kModeFirstTrap & cs::kTrapFirstWatch) == 0) return false;
    state.trap_status |= traps;
  }
  if (wave.course) state.trap_status |= cs::trap_of_step(machine_.family);
  return true;
}

uint64_t DebuggedDevice::distance_skipped(const WaveEvent& event) const {
  switch (event.kind) {
    case WaveEventKind::Abort:
    case WaveEventKind::OtherTrap: return cs::kTrapSize;
    case WaveEventKind::MemoryFault:
    case WaveEventKind::ApertureViolation: {
      const std::optional<Instruction> access = machine_.code.decode_at(event.pc);
      return access ? access->next_address() - access->address : 0;
    }
    default: return 0;
  }
}

TrapHandler::Verdict DebuggedDevice::take_trap(Workgroup& workgroup, unsigned index) {
  ResidentWave& wave = workgroup.waves[index];
  if (!board_.is_subscribed(exception_of(wave.event->kind))) return Verdict::TellRuntime;
  if (!catch_up(workgroup, index)) return Verdict::GoOn;

  const WaveEvent& event = *wave.event;
  Queue& queue = queue_of(workgroup);
  TrapState& trap = queue.waves.trap_state(workgroup, index);
  WaveState& state = wave.state;
  trap.skip = {state.pc, state.pc + distance_skipped(event)};
  state.pc = trap.skip->to;
  state.trap_status |= traps_of(event, machine_.family);
  trap.temporaries.note_stop(machine_.family, state.pc, trap_id_of(event, machine_));

  if (event.kind == WaveEventKind::MemoryFault) {
    const uint32_t gpu_id = queue.entry.gpu_id, read_only = event.fault.read_only ? 1 : 0;
    violations_.try_emplace(workgroup.dispatch->gpu,
                            kfd_hsa_memory_exception_data{
                                .failure = {.NotPresent = 1 - read_only, .ReadOnly = read_only},
                                .va = event.fault.address,
                                .gpu_id = gpu_id});
    board_.raise(ExceptionBoard::Source::device(gpu_id), Exception::DeviceMemoryViolation);
  }
  board_.raise(ExceptionBoard::Source::queue(queue.entry), exception_of(event.kind));
  return Verdict::Halt;
}

}  // namespace wavestep::vgpu
