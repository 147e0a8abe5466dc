#include "unit/isa/llvm_oracle.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include "support/error.h"

namespace wavestep::vgpu {
namespace {

template <class T>
using Owned = std::unique_ptr<T>;

const llvm::Target& find_target(const llvm::Triple& triple) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

struct Tools {
  std::string processor;
  std::string features;
  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target& target = find_target(triple);
  llvm::MCTargetOptions options;
  Owned<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  Owned<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, options)};
  Owned<llvm::MCInstrInfo> instructions{target.createMCInstrInfo()};
  Owned<llvm::MCSubtargetInfo> chip{target.createMCSubtargetInfo(triple, processor, features)};
  llvm::SourceMgr sources;
  llvm::MCContext context{triple, syntax.get(), registers.get(), chip.get(), &sources};
};

Bytes text_section(llvm::StringRef image) {
  const auto object = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({image, ""}));
  for (const llvm::object::SectionRef& section : object->sections()) {
    if (!section.isText()) continue;
    const llvm::StringRef contents = llvm::cantFail(section.getContents());
    const ByteView bytes = std::as_bytes(std::span(contents.data(), contents.size()));
    return {bytes.begin(), bytes.end()};
  }
  return {};
}

}  // namespace

struct LlvmOracle::Disassembler {
  Tools tools;
  Owned<llvm::MCDisassembler> decoder{
      tools.target.createMCDisassembler(*tools.chip, tools.context)};
  Owned<llvm::MCInstPrinter> printer{tools.target.createMCInstPrinter(
      tools.triple, 0, *tools.syntax, *tools.instructions, *tools.registers)};
};

LlvmOracle::LlvmOracle(std::string target, unsigned lanes)
    : target_(std::move(target)), features_(strfmt("+wavefrontsize{}", lanes)) {}

LlvmOracle::~LlvmOracle() = default;

Bytes LlvmOracle::assemble(const std::string& text) const {
  Tools tools{target_, features_};
  std::string complaint;
  tools.context.setDiagnosticHandler([&](const llvm::SMDiagnostic& diagnostic, auto&&...) {
    complaint = diagnostic.getMessage();
  });
  const llvm::Target& target = tools.target;
  tools.sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  const Owned<llvm::MCObjectFileInfo> file(target.createMCObjectFileInfo(tools.context, true));
  tools.context.setObjectFileInfo(file.get());

  llvm::SmallString<0> image;
  llvm::raw_svector_ostream out(image);
  Owned<llvm::MCAsmBackend> backend(
      target.createMCAsmBackend(*tools.chip, *tools.registers, tools.options));
  Owned<llvm::MCObjectWriter> writer = backend->createObjectWriter(out);
  const Owned<llvm::MCStreamer> streamer(target.createMCObjectStreamer(
      tools.triple, tools.context, std::move(backend), std::move(writer),
      Owned<llvm::MCCodeEmitter>(target.createMCCodeEmitter(*tools.instructions, tools.context)),
      *tools.chip));
  const Owned<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(tools.sources, tools.context, *streamer, *tools.syntax));
  const Owned<llvm::MCTargetAsmParser> target_parser(
      target.createMCAsmParser(*tools.chip, *parser, *tools.instructions, tools.options));
  parser->setTargetParser(*target_parser);
  if (parser->Run(false)) fail("Cannot assemble ({}): {}", complaint, text);
  return text_section(image);
}

std::optional<Disassembly> LlvmOracle::disassemble(ByteView code) {
  // NOLINTNEXTLINE(modernize-make-unique): that cannot pass on the inner braces.
  if (!disassembler_) disassembler_.reset(new Disassembler{{target_, features_}});
  const Disassembler& parts = *disassembler_;
  const llvm::ArrayRef bytes(reinterpret_cast<const uint8_t*>(code.data()), code.size());
  uint64_t size = 0;
  std::string text;
  // LLVM crashes on an SDWA selector that is out of range.
  llvm::CrashRecoveryContext::Enable();
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    llvm::MCInst instruction;
    llvm::raw_string_ostream out(text);
    if (parts.decoder->getInstruction(instruction, size, bytes, 0, llvm::nulls()) ==
        llvm::MCDisassembler::Success) {
      parts.printer->printInst(&instruction, 0, "", *parts.tools.chip, out);
    }
  });
  if (!survived || text.empty()) return std::nullopt;
  llvm::StringRef mnemonic = llvm::StringRef(text).trim().split(' ').first;
  for (const char* suffix : {"_sdwa", "_dpp", "_e32", "_e64"}) mnemonic.consume_back(suffix);
  return Disassembly{mnemonic.str(), llvm::StringRef(text).trim().str(), size};
}

}  // namespace wavestep::vgpu
