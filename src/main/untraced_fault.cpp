#include "main/untraced_fault.h"

#include <filesystem>
#include <functional>
#include <map>
#include <ranges>

#include "engine/control/signals.h"
#include "engine/launches/fault_report.h"
#include "engine/launches/host_mappings.h"
#include "engine/process/code_object_uri.h"
#include "support/error.h"
#include "target/virtual/code_object_list.h"
#include "target/virtual/descriptions.h"
#include "values/text.h"

namespace wavestep {
namespace {

using engine::Image;

/// The files whose code the process has mapped, the executable first. Those that cannot be opened
/// are left out, here and below: the report then has addresses for names.
std::vector<Image> host_images(engine::Program& program, pid_t pid) {
  std::error_code ignored;
  const std::string executable =
      std::filesystem::read_symlink(strfmt("/proc/{}/exe", pid), ignored);
  std::vector<Image> images;
  std::map<std::string, uint64_t> starts;
  for (const engine::HostMapping& mapping : engine::host_mappings(pid)) {
    if (!mapping.name.starts_with('/') || mapping.is_shared) continue;
    if (mapping.file_offset == 0) starts[mapping.name] = mapping.range.begin;
    if (!mapping.is_executable || !starts.contains(mapping.name)) continue;
    try {
      Image image{.module = program.module_in_file(mapping.name), .name = mapping.name};
      const auto segments = image.module->segments();
      if (segments.empty()) continue;
      image.bias = starts[mapping.name] - (segments[0].range.begin - segments[0].file_offset);
      if (mapping.name == executable) image.role = Image::Role::Executable;
      images.insert(mapping.name == executable ? images.begin() : images.end(), image);
    } catch (const Error&) {
      continue;
    }
  }
  return images;
}

std::shared_ptr<symbols::Module> open_code_object(const target::HostReader& read,
                                                  const std::string& name) {
  constexpr uint64_t kMaxImageInMemory = uint64_t{1} << 30;
  const auto uri = engine::CodeObjectUri::parse(name);
  if (uri.path) return uri.open_file();
  Bytes image(std::min(*uri.size, kMaxImageInMemory));
  image.resize(read(uri.offset, image));
  return symbols::Module::from_bytes(name, std::move(image));
}

std::vector<Image> code_objects(const target::HostReader& read, uint64_t r_debug) {
  std::vector<Image> images;
  const auto loaded = target::read_code_objects(read, r_debug);
  for (const auto& [uri, bias] : loaded.value_or(std::vector<target::CodeObject>())) {
    try {
      images.push_back({open_code_object(read, uri), Image::Role::CodeObject, uri, bias});
    } catch (const Error&) {
      continue;
    }
  }
  return images;
}

std::string disassemble(vgpu::Machine& machine, uint64_t pc, unsigned lanes) {
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(machine.memory.read(pc, code));
  const auto instruction = symbols::Disassembler(machine.arch.name, lanes).decode(code, pc);
  return instruction ? instruction->text : "";
}

}  // namespace

std::string report_untraced_fault(vgpu::Process& process, const vgpu::WaveEvent& event,
                                  vgpu::WaveHandle wave) {
  const target::HostReader read = std::bind_front(&vgpu::ProcessGate::read_host, &process.gate);
  engine::Program program;
  program.set_host_images(host_images(program, process.pid));
  program.set_code_objects(code_objects(read, process.r_debug));

  engine::Fault fault{.process = process.pid,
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
  engine::Origins origins(program, read);
  for (const std::string& line : engine::report_fault(origins, fault)) {
    text += strfmt("  {}\n", values::escape_controls(line));
  }
  return text;
}

}  // namespace wavestep
