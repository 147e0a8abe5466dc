#include "vgpu/isa/gfx9/formats.h"

#include "vgpu/isa/gfx9/opcodes.h"

namespace wavestep::vgpu::gfx9 {
namespace {

bool is_cdna3(const Builder& b) { return b.arch().encoding == Encoding::Cdna3; }

void decode_smem(Builder& b) {
  if (!b.choose(OpcodeSpace::Smem, b.field(25, 18))) return;
  const Operation& operation = b.operation();
  const bool has_immediate = b.bit(17), has_register = b.bit(14);
  b.in.coherent = b.bit(16);
  b.in.destination = b.scalar_destination(b.field(12, 6), memory_result(b, b.bit(16)));
  b.in.scalar = b.scalar_registers(2 * b.field(5, 0), operation.sources[0].dwords);
  b.in.sources[1] = b.source(b.field(12, 6), operation.sources[1]);
  if (has_immediate) b.in.offset = b.signed_field(52, 32);
  if (has_register || !has_immediate) {
    b.in.sources[2] = b.source(has_register ? b.field(63, 57) : b.field(38, 32), kB32);
  }
}

File data_file(bool accumulator) { return accumulator ? File::Accumulator : File::Vector; }

void decode_ds(Builder& b) {
  if (b.choose(OpcodeSpace::Ds, b.field(24, 17))) {
    decode_ds_operands(b, data_file(b.bit(25)), b.bit(16));
  }
}

/// Only loads of up to a dword can go to LDS.
void decode_lds_bit(Builder& b, bool set) {
  const Operation& operation = b.operation();
  b.in.to_lds = set || operation.has(ToLds);
  if (!set || operation.has(ToLds)) return;
  if (operation.movement.direction != Direction::Load || operation.result.dwords != 1) {
    b.mark_illegal();
  }
}

void decode_flat(Builder& b) {
  constexpr unsigned kNoBase = 0x7f;
  const std::optional<OpcodeSpace> segment = flat_segment(b.field(15, 14));
  if (!segment || !b.choose(*segment, b.field(24, 18))) return;
  // CDNA3 has opcodes for loads to LDS, and gives their bit to scratch as SVE.
  decode_lds_bit(b, b.bit(13) && !is_cdna3(b));
  b.in.coherent = b.bit(16) || (is_cdna3(b) && b.bit(25));
  b.in.streaming = b.bit(17);
  b.in.has_base = segment != OpcodeSpace::Flat && b.field(54, 48) != kNoBase;
  decode_flat_operands(b, *segment, data_file(b.bit(55)), b.bit(16),
                       is_cdna3(b) ? b.bit(13) : !b.in.has_base);
}

void decode_buffer_fields(Builder& b) {
  b.in.has_index = b.bit(13);
  b.in.has_offset = b.bit(12);
  decode_buffer_operands(b, data_file(b.bit(55)));
}

void decode_mubuf(Builder& b) {
  if (!b.choose(OpcodeSpace::Mubuf, b.field(24, 18)) || b.operation().movement.size == 0) return;
  decode_lds_bit(b, b.bit(16));
  b.in.coherent = b.bit(14) || (is_cdna3(b) && b.bit(15));
  b.in.streaming = b.bit(17);
  decode_buffer_fields(b);
}

void decode_mtbuf(Builder& b) {
  if (!b.choose(OpcodeSpace::Mtbuf, b.field(18, 15))) return;
  b.in.format = b.field(25, 23) | b.field(22, 19) << 3;
  b.in.coherent = b.bit(14) || (is_cdna3(b) && b.bit(53));
  b.in.streaming = b.bit(54);
  decode_buffer_fields(b);
}

void decode_mimg(Builder& b) { b.choose(OpcodeSpace::Mimg, b.field(24, 18)); }

constexpr Format kFormats[] = {
    {0b0111111, 7, 1, decode_vop1, true},   {0b0111110, 7, 1, decode_vopc, true},
    {0b0, 1, 1, decode_vop2, true},         {0b101111101, 9, 1, decode_sop1, true},
    {0b101111110, 9, 1, decode_sopc, true}, {0b101111111, 9, 1, decode_sopp},
    {0b1011, 4, 1, decode_sopk, true},      {0b10, 2, 1, decode_sop2, true},
    {0b110000, 6, 2, decode_smem},          {0b110100111, 9, 2, decode_vop3p},
    {0b110100, 6, 2, decode_vop3},          {0b110110, 6, 2, decode_ds},
    {0b110111, 6, 2, decode_flat},          {0b111000, 6, 2, decode_mubuf},
    {0b111010, 6, 2, decode_mtbuf},         {0b111100, 6, 2, decode_mimg},
};

}  // namespace

Instruction decode(const Arch& arch, InstructionWords words) {
  return decode_with(kFormats, opcodes(arch.encoding), arch, words);
}

}  // namespace wavestep::vgpu::gfx9
