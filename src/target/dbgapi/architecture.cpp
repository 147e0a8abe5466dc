#include "target/dbgapi/architecture.h"

namespace wavestep::target::dbgapi {

Architecture::Architecture(const Library& library, abi::ArchitectureId id)
    : library_(library), id_(id) {
  static const std::map<std::string, RegisterId> kWithoutDwarfNumber{
      {"m0", amdgpu::kM0},
      {"mode", amdgpu::kMode},
      {"trapsts", amdgpu::kTrapStatus},
      {"flat_scratch", amdgpu::kFlatScratch}};
  size_t count = 0;
  abi::RegisterId* handles = nullptr;
  library.check(library.api().architecture_register_list(id, &count, &handles));
  for (const abi::RegisterId handle : Library::adopt(handles, count)) {
    const std::string name = library.text(handle, abi::RegisterInfo::Name);
    if (name == "state_priv") has_whole_status_ = false;
    if (const auto known = kWithoutDwarfNumber.find(name); known != kWithoutDwarfNumber.end()) {
      named_registers_.emplace(known->second, handle);
    }
  }
}

std::optional<Architecture::Register> Architecture::find_register(RegisterId id) const {
  abi::RegisterId handle{};
  if (const auto named = named_registers_.find(id); named != named_registers_.end()) {
    handle = named->second;
  } else if (library_.api().dwarf_register_to_register(id_, id, &handle) != abi::Status::Success) {
    return std::nullopt;
  }
  return Register{handle, library_.get<uint64_t>(handle, abi::RegisterInfo::Size)};
}

abi::AddressSpaceId Architecture::address_space(AddressSpace space) const {
  if (space == AddressSpace::Global) return abi::kAddressSpaceGlobal;
  abi::AddressSpaceId found{};
  library_.check(library_.api().dwarf_address_space_to_address_space(
      id_, static_cast<uint64_t>(space), &found));
  return found;
}

Bytes Architecture::breakpoint_instruction() const {
  using enum abi::ArchitectureInfo;
  const auto size = library_.get<uint64_t>(id_, BreakpointInstructionSize);
  return Library::adopt(library_.get<std::byte*>(id_, BreakpointInstruction), size);
}

uint64_t Architecture::breakpoint_pc_adjust() const {
  return library_.get<uint64_t>(id_, abi::ArchitectureInfo::BreakpointInstructionPcAdjust);
}

abi::InstructionKind Architecture::classify(ByteView code, uint64_t address) const {
  uint64_t size = code.size();
  abi::InstructionKind kind{};
  const abi::Status status = library_.api().classify_instruction(id_, address, &size, code.data(),
                                                                 &kind, nullptr, nullptr);
  return status == abi::Status::Success ? kind : abi::InstructionKind::Unknown;
}

std::optional<symbols::Instruction> Architecture::decode(ByteView code, uint64_t address,
                                                         unsigned lanes) const {
  auto found = disassemblers_.find(lanes);
  if (found == disassemblers_.end()) {
    const std::string name = library_.text(id_, abi::ArchitectureInfo::Name);
    found = disassemblers_.try_emplace(lanes, name, lanes).first;
  }
  return found->second.decode(code, address);
}

}  // namespace wavestep::target::dbgapi
