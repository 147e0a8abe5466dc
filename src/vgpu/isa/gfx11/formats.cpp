#include "vgpu/isa/gfx11/formats.h"

#include "vgpu/isa/gfx11/opcodes.h"

namespace wavestep::vgpu::gfx11 {
namespace {

void decode_smem(Builder& b) {
  if (!b.choose(OpcodeSpace::Smem, b.field(25, 18))) return;
  const Operation& operation = b.operation();
  b.in.coherent = b.bit(14);
  b.in.destination = b.scalar_destination(b.field(12, 6), operation.result);
  b.in.scalar = b.scalar_registers(2 * b.field(5, 0), operation.sources[0].dwords);
  b.in.offset = b.signed_field(52, 32);
  b.in.sources[2] = b.source(b.field(63, 57), kB32);
}

void decode_ds(Builder& b) {
  if (b.choose(OpcodeSpace::Ds, b.field(25, 18))) decode_ds_operands(b, File::Vector, b.bit(17));
}

void decode_flat(Builder& b) {
  constexpr unsigned kNoBase = 0x7f;
  const std::optional<OpcodeSpace> segment = flat_segment(b.field(17, 16));
  if (!segment || !b.choose(*segment, b.field(24, 18))) return;
  const unsigned base = b.field(54, 48);
  b.in.coherent = b.bit(14);
  b.in.streaming = b.bit(15);
  b.in.has_base = segment != OpcodeSpace::Flat && base != kNoBase && !b.is_null(base);
  decode_flat_operands(b, *segment, File::Vector, b.bit(14), b.bit(55));
}

void decode_buffer_fields(Builder& b) {
  if (b.bit(53)) b.mark_unimplemented();  // TFE, for textures that are only partly resident.
  b.in.coherent = b.bit(14);
  b.in.streaming = b.bit(12);
  b.in.has_offset = b.bit(54);
  b.in.has_index = b.bit(55);
  decode_buffer_operands(b, File::Vector);
}

void decode_mubuf(Builder& b) {
  if (b.choose(OpcodeSpace::Mubuf, b.field(25, 18)) && b.operation().movement.size != 0) {
    decode_buffer_fields(b);
  }
}

void decode_mtbuf(Builder& b) {
  if (!b.choose(OpcodeSpace::Mtbuf, b.field(18, 15))) return;
  b.in.format = b.field(25, 19);
  decode_buffer_fields(b);
}

void decode_mimg(Builder& b) {
  if (b.bit(0)) b.extend();  // More address registers follow.
  b.choose(OpcodeSpace::Mimg, b.field(25, 18));
}

void decode_vinterp(Builder& b) { b.choose(OpcodeSpace::Interpolation, b.field(22, 16)); }
void decode_ldsdir(Builder& b) { b.choose(OpcodeSpace::LdsDirect, b.field(21, 20)); }
void decode_exp(Builder& b) { b.choose(OpcodeSpace::Export, 0); }

constexpr Format kFormats[] = {
    {0b0111111, 7, 1, decode_vop1, true},   {0b0111110, 7, 1, decode_vopc, true},
    {0b0, 1, 1, decode_vop2, true},         {0b101111101, 9, 1, decode_sop1, true},
    {0b101111110, 9, 1, decode_sopc, true}, {0b101111111, 9, 1, decode_sopp},
    {0b1011, 4, 1, decode_sopk, true},      {0b10, 2, 1, decode_sop2, true},
    {0b110010, 6, 2, decode_vopd, true},    {0b11001100, 8, 2, decode_vop3p, true},
    {0b11001101, 8, 2, decode_vinterp},     {0b11001110, 8, 1, decode_ldsdir},
    {0b110101, 6, 2, decode_vop3, true},    {0b110110, 6, 2, decode_ds},
    {0b110111, 6, 2, decode_flat},          {0b111000, 6, 2, decode_mubuf},
    {0b111010, 6, 2, decode_mtbuf},         {0b111100, 6, 2, decode_mimg},
    {0b111101, 6, 2, decode_smem},          {0b111110, 6, 2, decode_exp},
};

}  // namespace

Instruction decode(const Arch& arch, InstructionWords words) {
  return decode_with(kFormats, opcodes(), arch, words);
}

}  // namespace wavestep::vgpu::gfx11
