#include "engine/control/wave_signal.h"

#include <csignal>

#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using Reason = target::WaveStopReason;

int signal_for(Reason reason) {
  switch (reason) {
    case Reason::MemoryFault: return SIGSEGV;
    case Reason::ApertureViolation: return SIGBUS;
    case Reason::IllegalInstruction:
    case Reason::UnimplementedInstruction: return SIGILL;
    case Reason::Abort: return SIGABRT;
    default: return SIGTRAP;
  }
}

}  // namespace

Stop signal_stop(Process& process, const Thread& wave, const target::WaveStop& stop) {
  Stop result{.reason = Stop::Reason::Signal,
              .thread = wave,
              .code = signal_for(stop.reason),
              .lanes = stop.fault_lanes,
              .is_exception = stop.reason != Reason::DebugTrap};
  if (stop.reason == Reason::UnimplementedInstruction) {
    const auto instruction = process.instruction_at(process.pc(wave), wave);
    result.detail = strfmt("The virtual GPU does not implement this instruction: {}",
                           instruction ? trim(instruction->text) : "<unknown>");
  } else if (stop.fault_address) {
    result.detail = strfmt("The GPU cannot access address {:#x}.", *stop.fault_address);
  }
  return result;
}

}  // namespace wavestep::engine
