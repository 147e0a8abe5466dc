#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu::gfx9 {
namespace {

void decode_scalar_operands(Builder& b) {
  const Operation& operation = b.operation();
  b.in.destination = b.scalar_destination(b.field(22, 16), operation.result);
  b.in.sources[0] = b.source(b.field(7, 0), operation.sources[0]);
  b.in.sources[1] = b.source(b.field(15, 8), operation.sources[1]);
}

void decode_sop2(Builder& b) {
  if (b.choose(OpcodeSpace::Sop2, b.field(29, 23))) decode_scalar_operands(b);
}

void decode_sop1(Builder& b) {
  if (b.choose(OpcodeSpace::Sop1, b.field(15, 8))) decode_scalar_operands(b);
}

void decode_sopc(Builder& b) {
  if (!b.choose(OpcodeSpace::Sopc, b.field(22, 16))) return;
  decode_scalar_operands(b);
  b.in.offset = static_cast<int32_t>(b.field(15, 8));  // s_set_gpr_idx_on has bits, no source.
}

/// The 16-bit immediate is the last source, and may also be the distance of a branch.
void decode_immediate(Builder& b, unsigned index) {
  b.in.sources[index].value = b.signed_field(15, 0);
  b.in.offset = 4 + 4 * b.signed_field(15, 0);
}

void decode_sopk(Builder& b) {
  if (!b.choose(OpcodeSpace::Sopk, b.field(27, 23))) return;
  const Operation& operation = b.operation();
  b.in.destination = b.scalar_destination(b.field(22, 16), operation.result);
  if (!operation.sources[1]) return decode_immediate(b, 0);
  b.in.sources[0] =
      b.source(operation.has(LiteralValue) ? kLiteralCode : b.field(22, 16), operation.sources[0]);
  decode_immediate(b, 1);
}

void decode_sopp(Builder& b) {
  if (b.choose(OpcodeSpace::Sopp, b.field(22, 16))) decode_immediate(b, 0);
}

/// An atomic gives back the old value only when GLC is set.
Type memory_result(const Builder& b) {
  const bool discards = b.operation().movement.direction == Direction::Atomic && !b.in.coherent;
  return discards ? kNone : b.operation().result;
}

void decode_smem(Builder& b) {
  if (!b.choose(OpcodeSpace::Smem, b.field(25, 18))) return;
  const Operation& operation = b.operation();
  const bool has_immediate = b.bit(17), has_register = b.bit(14);
  b.in.coherent = b.bit(16);
  b.in.destination = b.scalar_destination(b.field(12, 6), memory_result(b));
  b.in.scalar = b.scalar_registers(2 * b.field(5, 0), operation.sources[0].dwords);
  b.in.sources[1] = b.source(b.field(12, 6), operation.sources[1]);
  if (has_immediate) b.in.offset = b.signed_field(52, 32);
  if (has_register || !has_immediate) {
    b.in.sources[2] = b.source(has_register ? b.field(63, 57) : b.field(38, 32), kB32);
  }
}

File data_file(bool accumulator) { return accumulator ? File::Accumulator : File::Vector; }

void decode_ds(Builder& b) {
  if (!b.choose(OpcodeSpace::Ds, b.field(24, 17))) return;
  if (b.bit(16)) b.mark_unimplemented();  // The global data share.
  const Operation& operation = b.operation();
  const File file = data_file(b.bit(25));
  b.in.offset = static_cast<int32_t>(b.field(15, 0));
  b.in.sources = {b.row_source(File::Vector, b.field(39, 32), operation.sources[0]),
                  b.row_source(file, b.field(47, 40), operation.sources[1]),
                  b.row_source(file, b.field(55, 48), operation.sources[2])};
  b.in.destination = b.row_destination(file, b.field(63, 56), operation.result);
}

void decode_flat(Builder& b) {
  constexpr std::array kSegments = {OpcodeSpace::Flat, OpcodeSpace::Scratch, OpcodeSpace::Global};
  constexpr unsigned kNoBase = 0x7f;
  if (b.field(15, 14) >= kSegments.size()) return;
  const OpcodeSpace segment = kSegments[b.field(15, 14)];
  if (!b.choose(segment, b.field(24, 18))) return;
  if (b.bit(13)) b.mark_unimplemented();  // A load straight into LDS.

  const File file = data_file(b.bit(55));
  b.in.coherent = b.bit(16);
  b.in.offset =
      segment == OpcodeSpace::Flat ? static_cast<int32_t>(b.field(11, 0)) : b.signed_field(12, 0);
  b.in.has_base = segment != OpcodeSpace::Flat && b.field(54, 48) != kNoBase;
  // A scalar base takes the place of one dword of the vector address.
  const unsigned width = segment == OpcodeSpace::Scratch ? 1 : 2;
  if (b.in.has_base) b.in.scalar = b.scalar_registers(b.field(54, 48), width);
  b.in.sources[0] = b.row_source(File::Vector, b.field(39, 32), dwords(width - b.in.has_base));
  b.in.sources[1] = b.row_source(file, b.field(47, 40), b.operation().sources[1]);
  b.in.destination = b.row_destination(file, b.field(63, 56), memory_result(b));
}

void decode_mubuf(Builder& b) {
  if (!b.choose(OpcodeSpace::Mubuf, b.field(24, 18)) || b.operation().movement.size == 0) return;
  if (b.bit(16)) b.mark_unimplemented();  // A load straight into LDS.
  const File file = data_file(b.bit(55));
  b.in.coherent = b.bit(14);
  b.in.offset = static_cast<int32_t>(b.field(11, 0));
  b.in.has_index = b.bit(13);
  b.in.has_offset = b.bit(12);
  b.in.scalar = b.scalar_registers(4 * b.field(52, 48), 4);
  b.in.sources = {
      b.row_source(File::Vector, b.field(39, 32), dwords(b.in.has_index + b.in.has_offset)),
      b.row_source(file, b.field(47, 40), b.operation().sources[1]),
      b.source(b.field(63, 56), kB32)};
  b.in.destination = b.row_destination(file, b.field(47, 40), memory_result(b));
}

void decode_mtbuf(Builder& b) { b.choose(OpcodeSpace::Mtbuf, b.field(18, 15)); }
void decode_mimg(Builder& b) { b.choose(OpcodeSpace::Mimg, b.field(24, 18)); }

struct Format {
  uint32_t prefix;  ///< The top bits of the first dword.
  unsigned prefix_width;
  unsigned dwords;
  void (*decode)(Builder&);
};

/// A format comes before any whose prefix begins its own.
constexpr Format kFormats[] = {
    {0b0111111, 7, 1, decode_vop1},   {0b0111110, 7, 1, decode_vopc},
    {0b0, 1, 1, decode_vop2},         {0b101111101, 9, 1, decode_sop1},
    {0b101111110, 9, 1, decode_sopc}, {0b101111111, 9, 1, decode_sopp},
    {0b1011, 4, 1, decode_sopk},      {0b10, 2, 1, decode_sop2},
    {0b110000, 6, 2, decode_smem},    {0b110100111, 9, 2, decode_vop3p},
    {0b110100, 6, 2, decode_vop3},    {0b110110, 6, 2, decode_ds},
    {0b110111, 6, 2, decode_flat},    {0b111000, 6, 2, decode_mubuf},
    {0b111010, 6, 2, decode_mtbuf},   {0b111100, 6, 2, decode_mimg},
};

}  // namespace

Instruction decode(InstructionWords words) {
  for (const Format& format : kFormats) {
    if (words[0] >> (32 - format.prefix_width) != format.prefix) continue;
    Builder builder(words, format.dwords);
    format.decode(builder);
    return builder.finish();
  }
  return Builder(words, 1).finish();
}

}  // namespace wavestep::vgpu::gfx9
