#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu::gfx9 {
namespace {

constexpr unsigned kSdwaCode = 249;
constexpr unsigned kFirstVop2 = 256, kFirstVop1 = 320;

Select decode_select(Builder& b, unsigned number, Type type) {
  const auto select = static_cast<Select>(number);
  if (select > Select::All || (type.dwords != 1 && select != Select::All)) b.mark_illegal();
  return select;
}

void decode_sdwa(Builder& b, Codes codes) {
  const Operation& operation = b.operation();
  const bool compares = !operation.result;
  codes.sources[0] = b.field(39, 32) + (b.bit(55) ? 0 : kFirstVgprCode);
  if (b.bit(63)) codes.sources[1] -= kFirstVgprCode;
  if (compares && b.bit(47)) codes.mask = b.field(46, 40);
  decode_vector_operands(b, codes);

  for (unsigned index = 0; index < std::min(value_count(operation), 2U); ++index) {
    const unsigned first = 48 + 8 * index;
    Source& source = b.in.sources[index];
    source.select = decode_select(b, b.field(first + 2, first), operation.sources[index]);
    source.sign_extend = b.bit(first + 3);
    source.negate = b.bit(first + 4);
    source.absolute = b.bit(first + 5);
  }
  if (compares) return;
  b.in.output.select = decode_select(b, b.field(42, 40), operation.result);
  b.in.output.unused = static_cast<Unused>(b.field(44, 43));
  if (b.in.output.unused > Unused::Kept) b.mark_illegal();
  decode_clamp_and_scale(b, b.bit(45), b.field(47, 46));
}

void decode_dpp(Builder& b, Codes codes) {
  codes.sources[0] = kFirstVgprCode + b.field(39, 32);
  decode_vector_operands(b, codes);
  if (!b.operation().result) b.mark_illegal();
  decode_dpp_control(b, 32);
  decode_dpp_signs(b);
}

void decode_short_form(Builder& b, unsigned opcode) {
  if (!b.choose(OpcodeSpace::Vop3, opcode)) return;
  const Codes codes = short_form_codes(b);
  const bool extended = codes.sources[0] == kSdwaCode || codes.sources[0] == kDppCode;
  if (extended) b.extend();
  if (!extended || !b.operation().sources[0]) return decode_vector_operands(b, codes);
  codes.sources[0] == kSdwaCode ? decode_sdwa(b, codes) : decode_dpp(b, codes);
}

}  // namespace

void decode_vop1(Builder& b) {
  constexpr unsigned kVop1Count = 128;
  if (b.field(16, 9) < kVop1Count) decode_short_form(b, kFirstVop1 + b.field(16, 9));
}

void decode_vop2(Builder& b) { decode_short_form(b, kFirstVop2 + b.field(30, 25)); }
void decode_vopc(Builder& b) { decode_short_form(b, b.field(24, 17)); }

void decode_vop3(Builder& b) {
  if (!b.choose(OpcodeSpace::Vop3, b.field(25, 16))) return;
  decode_vop3_fields(b, long_form_codes(b));
}

void decode_vop3p(Builder& b) {
  if (!b.choose(OpcodeSpace::Vop3p, b.field(22, 16))) return;
  b.operation().has(Matrix) ? decode_matrix(b) : decode_vop3p_fields(b, long_form_codes(b));
}

}  // namespace wavestep::vgpu::gfx9
