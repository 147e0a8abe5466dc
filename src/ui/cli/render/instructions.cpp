#include "ui/cli/render/instructions.h"

#include "support/text.h"

namespace wavestep::cli {

std::string symbol_label(const symbols::ElfSymbol& symbol, uint64_t address) {
  const std::string name = printable(symbol.name());
  const uint64_t offset = address - symbol.address;
  return offset == 0 ? strfmt("<{}>", name) : strfmt("<{}+{}>", name, offset);
}

InstructionPrinter::InstructionPrinter(Shell& shell, const engine::Image* image, Options options)
    : debugger_(shell.debugger()), image_(image), options_(options) {
  if (const engine::View view = debugger_.view(); view.has_frame()) {
    pc_ = view.frame().pc();
    const engine::Thread& thread = debugger_.focus().thread();
    if (thread.is_wave()) processor_ = debugger_.process().agent_of(thread.wave).architecture;
  }
  if (image != nullptr) processor_ = image->module->processor();
}

Bytes InstructionPrinter::read(uint64_t address) const {
  const bool is_live = debugger_.is_running() && (image_ == nullptr || image_->has_addresses());
  engine::FramelessAccess memory(is_live ? &debugger_.process() : nullptr,
                                 image_ != nullptr ? image_->module.get() : nullptr);
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(memory.read_memory({address}, code));
  if (code.empty()) fail_to_access({address});
  return code;
}

std::string InstructionPrinter::label(uint64_t address, bool names_function) const {
  const bool is_own = image_ != nullptr && image_->extent().contains(address);
  const engine::Image* image = is_own ? image_ : debugger_.program().image_at(address);
  const symbols::ElfSymbol* symbol = image != nullptr ? image->symbol_at(address) : nullptr;
  if (symbol == nullptr) return {};
  if (!names_function) return strfmt(" <+{}>", address - image->bias - symbol->address);
  return ' ' + symbol_label(*symbol, address - image->bias);
}

uint64_t InstructionPrinter::show(uint64_t address) {
  const Bytes code = read(address);
  const bool is_gpu = processor_ != "x86-64";
  const engine::Program& program = debugger_.program();
  const engine::Image* image = image_ != nullptr ? image_ : program.image_at(address);
  const auto instruction = program.disassembler(processor_, image).decode(code, address);
  const size_t size =
      instruction ? instruction->size : std::min<size_t>(is_gpu ? 4 : 1, code.size());

  std::string row = pc_ == address ? "=> " : "   ";
  row += options_.pads_address ? strfmt("{:#018x}", address) : strfmt("{:#x}", address);
  row += label(address, options_.names_function) + ":\t";
  if (options_.shows_bytes) {
    for (size_t at = 0; at < size; ++at)
      row += strfmt("{:02x}{}", static_cast<unsigned>(code[at]), at + 1 < size ? ' ' : '\t');
  }
  if (!instruction) {
    row += is_gpu ? "<illegal instruction>" : "(bad)";
  } else {
    row += instruction->text;
    if (instruction->target) row += label(*instruction->target, true);
    if (const auto operand = instruction->operand_address)
      row += strfmt("        # {:#x}{}", *operand, label(*operand, true));
  }
  say("{}", row);
  return address + size;
}

}  // namespace wavestep::cli
