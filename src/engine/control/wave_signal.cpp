#include "engine/control/wave_signal.h"

#include "engine/inspect/accessor.h"
#include "engine/launches/fault_report.h"
#include "engine/stack/activation.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using Reason = target::WaveStopReason;

Fault gather_fault(Process& process, const Thread& wave, const target::WaveStop& stop) {
  Fault fault{.host_mappings = process.host().mappings(),
              .stop = stop,
              .wave = wave.wave,
              .dispatch = process.dispatch_of(wave.wave),
              .active_lanes = process.active_lanes(wave),
              .pc = process.pc(wave)};
  fault.calling_lanes = Activation(process, wave, 0).calling_lanes().value_or(0);
  fault.return_addresses = return_addresses_of(process, wave);
  if (stop.reason == Reason::UnimplementedInstruction) {
    if (const auto found = process.instruction_at(fault.pc, wave)) fault.instruction = found->text;
  }
  return fault;
}

}  // namespace

Stop signal_stop(Process& process, const Thread& wave, const target::WaveStop& stop) {
  const Fault fault = gather_fault(process, wave, stop);
  return {.reason = Stop::Reason::Signal,
          .thread = wave,
          .code = signal_for(stop.reason),
          .lanes = fault.lanes(),
          .detail = join(report_fault(process.origins(), fault), "\n"),
          .is_exception = stop.reason != Reason::DebugTrap};
}

}  // namespace wavestep::engine
