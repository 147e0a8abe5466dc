#include "main/untraced_fault.h"

#include <ranges>

#include "engine/check/untraced_program.h"
#include "engine/control/signals.h"
#include "engine/launches/fault_report.h"
#include "support/format.h"
#include "target/virtual/descriptions.h"
#include "values/text.h"

namespace wavestep {
namespace {

std::string disassemble(vgpu::Machine& machine, uint64_t pc, unsigned lanes) {
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(machine.memory.read(pc, code));
  const auto instruction = symbols::Disassembler(machine.arch.name, lanes).decode(code, pc);
  return instruction ? instruction->text : "";
}

}  // namespace

std::string report_untraced_fault(vgpu::Process& process, const vgpu::WaveEvent& event,
                                  vgpu::WaveHandle wave) {
  engine::Fault fault{.host_mappings = host_mappings(process.pid),
                      .stop = target::describe(event),
                      .wave = target::describe(*wave.workgroup, wave.index),
                      .dispatch = target::describe(*wave.workgroup->dispatch),
                      .active_lanes = wave.wave().state.exec(),
                      .pc = event.pc};
  for (const vgpu::Call& call : wave.wave().state.calls | std::views::reverse) {
    fault.return_addresses.push_back(call.return_address);
  }
  if (!wave.wave().state.calls.empty()) fault.calling_lanes = wave.wave().state.calls.back().exec;
  fault.instruction = disassemble(process.device->machine(), event.pc, fault.wave.lane_count);

  const int signal = engine::signal_for(fault.stop.reason);
  std::string text =
      strfmt("wavestep: a GPU wave of process {} received signal {}, {}.\n", process.pid,
             engine::signal_name(signal), engine::signal_description(signal));
  engine::UntracedProgram program(target::describe(process));
  for (const std::string& line : engine::report_fault(program.with_all_code().origins(), fault)) {
    text += strfmt("  {}\n", values::escape_controls(line));
  }
  return text;
}

}  // namespace wavestep
