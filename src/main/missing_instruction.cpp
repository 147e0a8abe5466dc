#include "main/missing_instruction.h"

#include <functional>
#include <mutex>

#include "engine/process/code_object_uri.h"
#include "support/error.h"
#include "symbols/disassembler.h"
#include "symbols/module.h"
#include "target/virtual/code_object_list.h"

namespace wavestep {
namespace {

std::shared_ptr<symbols::Module> open_image(vgpu::Process& process, const std::string& name) {
  constexpr uint64_t kMaxImageInMemory = uint64_t{1} << 30;
  const auto uri = engine::CodeObjectUri::parse(name);
  if (uri.path) return uri.open_file();
  Bytes image(std::min(*uri.size, kMaxImageInMemory));
  image.resize(process.gate.read_host(uri.offset, image));
  return symbols::Module::from_bytes(name, std::move(image));
}

/// "in KERNEL at FILE:LINE", or as much of it as is known.
std::string describe_place(vgpu::Process& process, const vgpu::WaveEvent& event) {
  const auto objects = target::read_code_objects(
      std::bind_front(&vgpu::ProcessGate::read_host, &process.gate), process.r_debug);
  const target::CodeObject* nearest = nullptr;
  for (size_t i = 0; objects && i < objects->size(); ++i) {
    const target::CodeObject& object = (*objects)[i];
    if (object.load_bias <= event.pc &&
        (nearest == nullptr || object.load_bias > nearest->load_bias)) {
      nearest = &object;
    }
  }
  if (nearest == nullptr) fail("No code object has the address.");

  const std::shared_ptr<symbols::Module> module = open_image(process, nearest->uri);
  const symbols::ElfSymbol* const kernel =
      module->symbol_at(event.kernel_entry - nearest->load_bias);
  if (kernel == nullptr) fail("No symbol has the address.");
  const std::optional<symbols::LineEntry> line = module->line_at(event.pc - nearest->load_bias);
  if (!line || line->source.line == 0) return strfmt("in {} at {:#x}", kernel->name(), event.pc);
  return strfmt("in {} at {}:{}", kernel->name(), line->source.file->name, line->source.line);
}

std::string disassemble(vgpu::Machine& machine, uint64_t pc) {
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(machine.memory.read(pc, code));
  const auto instruction =
      symbols::Disassembler(machine.arch.name, machine.arch.wave_size).decode(code, pc);
  return instruction ? instruction->text
                     : strfmt(".long {:#010x}", static_cast<uint32_t>(to_unsigned(code)));
}

}  // namespace

std::string describe_missing_instruction(vgpu::Process& process, const vgpu::WaveEvent& event) {
  static std::mutex one_at_a_time;  // Each process has its own threads.
  const std::lock_guard lock(one_at_a_time);
  std::string place = strfmt("at {:#x}", event.pc);
  try {
    place = describe_place(process, event);
  } catch (const Error& error) {
    place += strfmt(" ({})", error.what());
  }
  return strfmt("the virtual GPU lacks the instruction `{}`, {}.",
                disassemble(process.device->machine(), event.pc), place);
}

}  // namespace wavestep
