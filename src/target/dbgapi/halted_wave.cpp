#include "target/dbgapi/halted_wave.h"

namespace wavestep::target::dbgapi {
namespace {

// Bits of STATUS.
constexpr uint32_t kScc = 1, kInBarrier = 1 << 12;

}  // namespace

HaltedWave::HaltedWave(const Attachment& process, Memory& memory, WaveId id)
    : process_(process),
      memory_(memory),
      id_(id),
      architecture_(memory.architecture(get<abi::ArchitectureId>(abi::WaveInfo::Architecture))) {}

std::optional<Bytes> HaltedWave::read_register(RegisterId id) const {
  if (id == amdgpu::kScc && architecture_.has_whole_status()) {
    return to_bytes<uint32_t>(to_unsigned(read_register(amdgpu::kStatus).value()) & kScc);
  }
  const std::optional<Architecture::Register> known = architecture_.find_register(id);
  if (!known) return std::nullopt;
  Bytes value(known->size);
  const abi::Status status =
      process_.api().read_register(id_, known->id, 0, value.size(), value.data());
  if (status == abi::Status::ErrorRegisterNotAvailable) return std::nullopt;
  process_.library().check(status);
  return value;
}

void HaltedWave::write_register(RegisterId id, ByteView value) const {
  if (id == amdgpu::kScc && architecture_.has_whole_status()) {
    const uint32_t others = to_unsigned(read_register(amdgpu::kStatus).value()) & ~kScc;
    return write_register(amdgpu::kStatus, bytes_of(others | (to_unsigned(value) != 0 ? kScc : 0)));
  }
  const std::optional<Architecture::Register> known = architecture_.find_register(id);
  if (!known) fail("The wave has no writable register number {}.", id);
  if (known->size != value.size()) {
    fail("The register holds {} bytes, not {}.", known->size, value.size());
  }
  process_.library().check(
      process_.api().write_register(id_, known->id, 0, value.size(), value.data()));
}

size_t HaltedWave::read(unsigned lane, Address address, ByteSpan out) const {
  return process_.read(address.offset, out, architecture_.address_space(address.space), id_, lane);
}

size_t HaltedWave::write(unsigned lane, Address address, ByteView data) const {
  return process_.write(address.offset, data, architecture_.address_space(address.space), id_,
                        lane);
}

Bytes HaltedWave::code_at(uint64_t address) const {
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(memory_.read(address, code));
  return code;
}

std::optional<symbols::Instruction> HaltedWave::instruction_at(uint64_t address) const {
  return architecture_.decode(code_at(address), address, lane_count());
}

abi::InstructionKind HaltedWave::next_instruction_kind() const {
  const uint64_t address = pc();
  return architecture_.classify(code_at(address), address);
}

bool HaltedWave::is_in_barrier() const {
  if (!architecture_.has_whole_status()) {
    return next_instruction_kind() == abi::InstructionKind::Barrier;
  }
  return (to_unsigned(read_register(amdgpu::kStatus).value()) & kInBarrier) != 0;
}

}  // namespace wavestep::target::dbgapi
