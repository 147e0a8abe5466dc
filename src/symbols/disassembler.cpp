#include "symbols/disassembler.h"

#include <llvm-c/Target.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Regex.h>
#include <llvm/TargetParser/TargetParser.h>

#include <mutex>

#include "support/error.h"
#include "symbols/operation.h"

namespace wavestep::symbols {
namespace {

void register_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
}

/// LLVM's name for the processor. It ends the process if asked to decode what it cannot.
std::string decodable_gpu(std::string_view processor) {
  if (processor == "gfx940" || processor == "gfx941") return "gfx942";
  constexpr unsigned kOldestDecodable = 8;
  if (llvm::AMDGPU::getIsaVersion(processor).Major < kOldestDecodable) {
    fail("Cannot disassemble code for {}.", processor);
  }
  return std::string(processor);
}

/// LLVM decodes SDWA's reserved selectors, and then crashes when it prints them.
bool has_reserved_selector(ByteView code) {
  if (code.size() < sizeof(uint64_t)) return false;
  const uint64_t bits = to_unsigned(code.first(sizeof(uint64_t)));
  const auto is_full = [&](unsigned first, uint64_t mask) {
    return (bits >> first & mask) == mask;
  };
  const bool is_sdwa = (bits & 0x8000'01ff) == 0xf9, compares = (bits >> 25 & 0x3f) == 0x3e;
  return is_sdwa &&
         (is_full(48, 7) || is_full(56, 7) || (!compares && (is_full(40, 7) || is_full(43, 3))));
}

/// GDB gives a size suffix only where no register shows the size.
std::string_view without_plain_suffix(std::string_view mnemonic, std::string_view operands) {
  static const llvm::Regex always_plain("^(call|ret|jmp|push|pop|leave)q$");
  static const llvm::Regex sized(
      "^(mov|movabs|lea|add|adc|sub|sbb|and|or|xor|not|neg|inc|dec|cmp|test|i?mul|i?div|xchg|xadd|"
      "cmpxchg|sh[lr]|sar|ro[lr]|bt[crs]?|bs[fr]|bswap|[lt]zcnt|popcnt|stos|lods|scas|"
      "cmovn?([abgl]e?|[eops]))[bwlq]$");
  static const llvm::Regex has_register("(^|,)%[a-z0-9]+$|^%[a-z0-9]+,");
  const bool is_shift_count = operands.starts_with("%cl,") && operands.ends_with(')');
  const bool is_plain = always_plain.match(mnemonic) ||
                        (sized.match(mnemonic) && has_register.match(operands) && !is_shift_count &&
                         operands.find("mm") == std::string_view::npos);
  return mnemonic.substr(0, mnemonic.size() - (is_plain ? 1 : 0));
}

/// LLVM puts tabs around prefixes and the mnemonic, and may add a comment.
std::string in_gdb_layout(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  text.split('#').first.trim().split(words, '\t', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  std::string operands;
  if (words.size() > 1 && !llvm::isAlpha(words.back().front())) operands = words.pop_back_val();
  std::erase(operands, ' ');
  if (!words.empty()) words.back() = without_plain_suffix(words.back(), operands);
  std::string name = llvm::join(words, " ");
  std::erase(name, ';');
  return operands.empty() ? name : strfmt("{:<6} {}", name, operands);
}

}  // namespace

struct Disassembler::Parts {
  bool is_gpu = false;
  unsigned wave_size = 0;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstrInfo> descriptions;
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> decoder;
  std::unique_ptr<llvm::MCInstPrinter> printer;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;

  /// Gives the size, or zero if there is no instruction.
  unsigned read(ByteView code, uint64_t address, llvm::MCInst& instruction) const;
  Operand operand_of(const llvm::MCOperand& operand) const;
  Instruction::Kind kind_of(const llvm::MCInst& instruction) const;
  std::vector<int64_t> constants_of(const llvm::MCInst& instruction) const;
};

unsigned Disassembler::Parts::read(ByteView code, uint64_t address,
                                   llvm::MCInst& instruction) const {
  if (code.empty() || (is_gpu && has_reserved_selector(code))) return 0;
  uint64_t size = 0;
  const llvm::ArrayRef bytes(reinterpret_cast<const uint8_t*>(code.data()), code.size());
  const auto status = decoder->getInstruction(instruction, size, bytes, address, llvm::nulls());
  return status != llvm::MCDisassembler::Fail ? size : 0;
}

Operand Disassembler::Parts::operand_of(const llvm::MCOperand& operand) const {
  if (operand.isReg()) return Operand::named(registers->getName(operand.getReg()));
  Operand constant{.kind = Operand::Kind::Constant,
                   .value = operand.isImm() ? operand.getImm() : 0};
  const bool is_constant =
      operand.isImm() ||
      (operand.isExpr() && operand.getExpr()->evaluateAsAbsolute(constant.value));
  return is_constant ? constant : Operand{};
}

Instruction::Kind Disassembler::Parts::kind_of(const llvm::MCInst& instruction) const {
  using Kind = Instruction::Kind;
  // A GPU calls and returns with general instructions, which only code generation marks as such.
  // By the calling convention, the return address is in s[30:31].
  const llvm::StringRef opcode = descriptions->getName(instruction.getOpcode());
  if (opcode.starts_with("S_SWAPPC_B64") || opcode.starts_with("S_CALL_B64")) return Kind::Call;
  if (opcode.starts_with("S_SETPC_B64")) {
    const llvm::MCOperand& source = instruction.getOperand(0);
    const bool returns =
        source.isReg() && llvm::StringRef(registers->getName(source.getReg())) == "SGPR30_SGPR31";
    return returns ? Kind::Return : Kind::Jump;
  }
  const llvm::MCInstrDesc& description = descriptions->get(instruction.getOpcode());
  if (description.isCall()) return Kind::Call;
  if (description.isReturn()) return Kind::Return;
  if (description.isConditionalBranch()) return Kind::ConditionalBranch;
  return description.isBranch() ? Kind::Jump : Kind::Other;
}

std::vector<int64_t> Disassembler::Parts::constants_of(const llvm::MCInst& instruction) const {
  // Accesses to two places at once count their offsets in elements, or in 64 elements.
  const llvm::StringRef opcode = descriptions->getName(instruction.getOpcode());
  int64_t unit = 1;
  if (opcode.starts_with("DS_READ2") || opcode.starts_with("DS_WRITE2")) {
    unit = (opcode.contains("_B64") ? 8 : 4) * (opcode.contains("ST64") ? 64 : 1);
  }
  std::vector<int64_t> constants;
  for (const llvm::MCOperand& operand : instruction) {
    if (operand.isImm()) constants.push_back(operand.getImm() * unit);
  }
  return constants;
}

Disassembler::Disassembler(std::string_view processor, unsigned wave_size)
    : parts_(std::make_unique<Parts>()) {
  register_targets();
  Parts& parts = *parts_;
  parts.is_gpu = processor != "x86-64";
  parts.wave_size = wave_size;
  const std::string cpu = parts.is_gpu ? decodable_gpu(processor) : "";
  const std::string features =
      parts.is_gpu ? strfmt("+wavefrontsize{}", wave_size == 32 ? 32 : 64) : "";
  const llvm::Triple triple(parts.is_gpu ? "amdgcn-amd-amdhsa" : "x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  invariant(target != nullptr, "LLVM has the targets that were registered");

  parts.registers.reset(target->createMCRegInfo(triple));
  parts.syntax.reset(target->createMCAsmInfo(*parts.registers, triple, llvm::MCTargetOptions()));
  parts.subtarget.reset(target->createMCSubtargetInfo(triple, cpu, features));
  parts.descriptions.reset(target->createMCInstrInfo());
  parts.context = std::make_unique<llvm::MCContext>(triple, parts.syntax.get(),
                                                    parts.registers.get(), parts.subtarget.get());
  parts.decoder.reset(target->createMCDisassembler(*parts.subtarget, *parts.context));
  parts.analysis.reset(target->createMCInstrAnalysis(parts.descriptions.get()));
  parts.printer.reset(
      target->createMCInstPrinter(triple, 0, *parts.syntax, *parts.descriptions, *parts.registers));
  parts.printer->setPrintImmHex(!parts.is_gpu);
  parts.printer->setPrintBranchImmAsAddress(true);
}

Disassembler::~Disassembler() = default;

std::optional<Instruction> Disassembler::decode(ByteView code, uint64_t address) const {
  const Parts& parts = *parts_;
  llvm::MCInst decoded;
  const unsigned size = parts.read(code, address, decoded);
  if (size == 0) return std::nullopt;

  std::string text;
  llvm::raw_string_ostream stream(text);
  // x86 counts a branch from the end of the instruction, and its printer expects to be told so.
  parts.printer->printInst(&decoded, address + size, "", *parts.subtarget, stream);
  Instruction instruction{
      .text = parts.is_gpu ? llvm::StringRef(text).trim().str() : in_gdb_layout(text),
      .size = size,
      .kind = parts.kind_of(decoded)};

  uint64_t target = 0;
  if (instruction.kind != Instruction::Kind::Other &&
      parts.analysis->evaluateBranch(decoded, address, size, target)) {
    instruction.target = target;
    if (parts.is_gpu) {  // Its printer gives the distance in words.
      instruction.text.replace(instruction.text.rfind(' ') + 1, std::string::npos,
                               strfmt("{:#x}", target));
    }
  }
  if (parts.is_gpu) instruction.constants = parts.constants_of(decoded);
  instruction.operand_address =
      parts.analysis->evaluateMemoryOperandAddress(decoded, parts.subtarget.get(), address, size);
  return instruction;
}

std::optional<Operation> Disassembler::decode_operation(ByteView code, uint64_t address) const {
  const Parts& parts = *parts_;
  llvm::MCInst decoded;
  const unsigned size = parts.read(code, address, decoded);
  if (size == 0) return std::nullopt;

  const llvm::MCInstrDesc& description = parts.descriptions->get(decoded.getOpcode());
  std::vector<Operand> results, sources;
  for (const llvm::MCOperand& operand : decoded) {
    (results.size() < description.getNumDefs() ? results : sources)
        .push_back(parts.operand_of(operand));
  }
  for (const llvm::MCRegister unnamed : description.implicit_defs()) {
    Operand mask = Operand::named(parts.registers->getName(unnamed));
    mask.count = std::min<uint16_t>(mask.count, parts.wave_size / 32);
    if (mask.first == Operand::kVcc) results.push_back(mask);
  }
  Operation operation = Operation::make(parts.descriptions->getName(decoded.getOpcode()),
                                        std::move(results), std::move(sources), parts.wave_size);
  operation.flow = parts.kind_of(decoded);
  operation.address = address;
  operation.next = address + size;
  if (uint64_t target = 0; operation.flow != Instruction::Kind::Other &&
                           parts.analysis->evaluateBranch(decoded, address, size, target)) {
    operation.target = target;
  }
  return operation;
}

}  // namespace wavestep::symbols
