#include "engine/control/wave_signal.h"

#include "engine/launches/fault_report.h"
#include "engine/stack/activation.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using Reason = target::WaveStopReason;

Fault gather_fault(Process& process, const Thread& wave, const target::WaveStop& stop) {
  constexpr size_t kMaxCallers = 64;  // The user's line is never far out.
  Fault fault{.host_mappings = process.host().mappings(),
              .stop = stop,
              .wave = wave.wave,
              .dispatch = process.dispatch_of(wave.wave),
              .active_lanes = process.active_lanes(wave),
              .pc = process.pc(wave)};
  std::vector<std::unique_ptr<Activation>> calls;
  calls.push_back(std::make_unique<Activation>(process, wave, 0));
  fault.calling_lanes = calls.front()->calling_lanes().value_or(0);
  while (calls.size() <= kMaxCallers && calls.emplace_back(calls.back()->make_caller())) {
    fault.return_addresses.push_back(calls.back()->pc());
  }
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
