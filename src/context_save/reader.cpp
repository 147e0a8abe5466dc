#include "context_save/reader.h"

#include "support/error.h"

namespace wavestep::context_save {
namespace {

/// Several times what the largest GPU needs.
constexpr uint32_t kMaxControlStackSize = 1 << 20;

std::vector<Record> read_records(Family family, AddressRange area, const MemoryReader& read) {
  Header header;
  if (area.empty() || read(area.begin, writable_bytes_of(header)) < sizeof header) {
    fail("Its header is missing.");
  }
  if (header.control_stack_size == 0 && header.records_size == 0) return {};
  const uint64_t stack_end = uint64_t{header.control_stack_offset} + header.control_stack_size;
  if (stack_end + header.records_size != header.records_end || header.records_end > area.size() ||
      header.control_stack_size > kMaxControlStackSize ||
      header.control_stack_size % sizeof(uint32_t) != 0) {
    fail("Its header is corrupt.");
  }
  std::vector<uint32_t> words(header.control_stack_size / sizeof(uint32_t));
  const ByteSpan bytes = std::as_writable_bytes(std::span(words));
  if (read(area.begin + header.control_stack_offset, bytes) < bytes.size()) {
    fail("Its control stack is missing.");
  }
  return decode_control_stack(family, words,
                              AddressRange{stack_end, header.records_end} + area.begin);
}

}  // namespace

SavedWaves read_waves(Family family, AddressRange area, const MemoryReader& read) {
  const auto problem = [&](std::string_view what) {
    return strfmt("The context-save area at {:#x} is damaged. {}", area.begin, what);
  };
  std::vector<Record> records;
  try {
    records = read_records(family, area, read);
  } catch (const Error& error) {
    return {.problem = problem(error.what())};
  }

  SavedWaves saved;
  AddressRange lds;
  Bytes bytes;
  for (const Record& record : records) {
    if (record.is_first) lds = record.lds();
    bytes.resize(record.scalars().size());
    if (read(record.scalars().begin, bytes) < bytes.size()) continue;
    Registers registers = decode_registers(family, record.shape, bytes);
    registers.pc = registers.temporaries.parked_pc(family).value_or(registers.pc);
    saved.waves.push_back(
        {record, registers, lds,
         stop_cause(family, registers.temporaries, registers.trap_status, registers.mode)});
  }
  if (const size_t missing = records.size() - saved.waves.size(); missing != 0) {
    saved.problem = problem(strfmt("Of its {} waves, it lacks {}.", records.size(), missing));
  }
  return saved;
}

AddressRange private_memory_of(Family family, const SavedWave& wave, uint64_t base,
                               const ScratchRing& ring) {
  if (!wave.record.scratch) return {};
  const AddressRange offsets = ring.offsets_of(*wave.record.scratch);
  if (family == Family::Cdna2) return offsets + base;
  // Here the hardware sets the register, and it knows of the XCC too.
  return AddressRange{0, offsets.size()} + wave.registers.flat_scratch;
}

}  // namespace wavestep::context_save
