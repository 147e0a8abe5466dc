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

std::string InstructionPrinter::Row::spaced_bytes() const {
  std::string spaced;
  for (const std::byte byte : bytes) spaced += strfmt("{:02x} ", static_cast<unsigned>(byte));
  return std::string(trim(spaced));
}

InstructionPrinter::Row InstructionPrinter::decode(uint64_t address) const {
  Row row{.bytes = read(address)};
  const bool is_gpu = processor_ != "x86-64";
  const engine::Program& program = debugger_.program();
  const engine::Image* image = image_ != nullptr ? image_ : program.image_at(address);
  if (const symbols::ElfSymbol* symbol = image != nullptr ? image->symbol_at(address) : nullptr) {
    row.symbol = printable(symbol->name());
    row.offset = address - image->bias - symbol->address;
  }
  const auto instruction = program.disassembler(processor_, image).decode(row.bytes, address);
  if (!instruction) {
    row.bytes.resize(std::min<size_t>(is_gpu ? 4 : 1, row.bytes.size()));
    row.text = is_gpu ? "<illegal instruction>" : "(bad)";
    return row;
  }
  row.bytes.resize(instruction->size);
  row.text = instruction->text;
  if (instruction->target) row.text += label(*instruction->target, true);
  if (const auto operand = instruction->operand_address)
    row.text += strfmt("        # {:#x}{}", *operand, label(*operand, true));
  return row;
}

uint64_t InstructionPrinter::show(uint64_t address) {
  const Row row = decode(address);
  say("{}{}{}:\t{}{}", pc_ == address ? "=> " : "   ",
      options_.pads_address ? strfmt("{:#018x}", address) : strfmt("{:#x}", address),
      label(address, options_.names_function),
      options_.shows_bytes ? row.spaced_bytes() + '\t' : "", row.text);
  return address + row.bytes.size();
}

}  // namespace wavestep::cli
