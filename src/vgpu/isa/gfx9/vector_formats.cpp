#include "vgpu/isa/gfx9/formats.h"
#include "vgpu/isa/modifiers.h"

namespace wavestep::vgpu::gfx9 {
namespace {

/// The operands' codes, wherever the format keeps them.
struct Codes {
  unsigned destination = 0;
  std::array<unsigned, 3> sources{};
  unsigned mask = kVcc;
};

void decode_operands(Builder& b, Codes codes) {
  const Operation& operation = b.operation();
  b.in.vector_alu = true;
  if (operation.has(Accumulates)) codes.sources[2] = kFirstVgprCode + codes.destination;
  if (operation.has(LiteralAddend)) codes.sources[2] = kLiteralCode;
  if (operation.has(LiteralFactor))
    codes.sources = {codes.sources[0], kLiteralCode, codes.sources[1]};
  if (operation.has(ReadsMask) && codes.sources[2] >= kFirstVgprCode) b.mark_illegal();

  for (unsigned index = 0; index < 3; ++index) {
    const unsigned code = codes.sources[index];
    const Type type = operation.sources[index];
    b.in.sources[index] = operation.has(FromAgpr) && code >= kFirstVgprCode
                              ? b.row_source(File::Accumulator, code - kFirstVgprCode, type)
                              : b.source(code, type);
  }
  const File file = operation.has(ToAgpr) ? File::Accumulator : File::Vector;
  b.in.destination = operation.has(ScalarResult)
                         ? b.scalar_destination(codes.destination, operation.result)
                         : b.row_destination(file, codes.destination, operation.result);
  if (operation.has(WritesMask)) b.in.scalar = b.scalar_registers(codes.mask, 2);
}

/// The number of sources that modifiers can apply to.
unsigned value_count(const Operation& operation) {
  if (operation.has(ReadsMask)) return 2;
  return std::ranges::count_if(operation.sources, [](Type type) { return type.dwords != 0; });
}

void decode_clamp_and_scale(Builder& b, bool clamp, unsigned scale) {
  const Type result = b.operation().result;
  if (result.is_float()) {
    b.in.output.clamp = clamp;
    b.in.output.scale = scale;
  } else if (result && clamp) {
    b.saturate();
  }
}

Select decode_select(Builder& b, unsigned number, Type type) {
  const auto select = static_cast<Select>(number);
  if (select > Select::All || type.dwords != 1) b.mark_illegal();
  return select;
}

void decode_sdwa(Builder& b, Codes codes) {
  const Operation& operation = b.operation();
  const bool compares = !operation.result;
  codes.sources[0] = b.field(39, 32) + (b.bit(55) ? 0 : kFirstVgprCode);
  if (b.bit(63)) codes.sources[1] -= kFirstVgprCode;
  if (compares && b.bit(47)) codes.mask = b.field(46, 40);
  decode_operands(b, codes);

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
  decode_operands(b, codes);
  if (!is_dpp_control(b.field(48, 40)) || !b.operation().result) return b.mark_illegal();
  b.in.dpp = {.control = static_cast<uint16_t>(b.field(48, 40)),
              .row_mask = static_cast<uint8_t>(b.field(63, 60)),
              .bank_mask = static_cast<uint8_t>(b.field(59, 56)),
              .zero_if_absent = b.bit(51)};
  for (unsigned index = 0; index < std::min(value_count(b.operation()), 2U); ++index) {
    b.in.sources[index].negate = b.bit(52 + 2 * index);
    b.in.sources[index].absolute = b.bit(53 + 2 * index);
  }
}

/// VOP1, VOP2 and VOPC keep their operands in the same places.
void decode_short_form(Builder& b, unsigned opcode) {
  if (!b.choose(OpcodeSpace::Vop3, opcode)) return;
  const Codes codes{b.field(24, 17), {b.field(8, 0), kFirstVgprCode + b.field(16, 9), kVcc}};
  const bool extended = codes.sources[0] == kSdwaCode || codes.sources[0] == kDppCode;
  if (extended) b.extend();
  if (!extended || !b.operation().sources[0]) return decode_operands(b, codes);
  codes.sources[0] == kSdwaCode ? decode_sdwa(b, codes) : decode_dpp(b, codes);
}

Codes long_form_codes(const Builder& b) {
  return {b.field(7, 0), {b.field(40, 32), b.field(49, 41), b.field(58, 50)}};
}

void keep_other_half(Builder& b, bool high) {
  b.in.output.select = high ? Select::Word1 : Select::Word0;
  b.in.output.unused = Unused::Kept;
}

void decode_matrix(Builder& b) {
  const Operation& operation = b.operation();
  const Codes codes = long_form_codes(b);
  const auto file = [&](unsigned bit) { return b.bit(bit) ? File::Accumulator : File::Vector; };
  const std::array files = {file(59), file(60), file(15)};
  for (unsigned index = 0; index < 3; ++index) {
    const unsigned code = codes.sources[index];
    if (code >= kFirstVgprCode) {
      b.in.sources[index] =
          b.row_source(files[index], code - kFirstVgprCode, operation.sources[index]);
    } else if (index == 2 && code >= kScalarCount) {
      b.in.sources[index] = b.source(code, operation.sources[index]);
    } else {
      b.mark_illegal();
    }
  }
  b.in.destination = b.row_destination(files[2], codes.destination, operation.result);
  b.in.offset = static_cast<int32_t>(b.field(14, 8) | b.field(63, 61) << 7);  // CBSZ, ABID, BLGP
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
  const Operation& operation = b.operation();
  // With two results, the mask's register takes the bits of abs and op_sel.
  const bool two_results = operation.has(WritesMask) && operation.result;
  Codes codes = long_form_codes(b);
  codes.mask = two_results ? b.field(14, 8) : codes.destination;
  decode_operands(b, codes);

  for (unsigned index = 0; index < value_count(operation); ++index) {
    Source& source = b.in.sources[index];
    source.negate = b.bit(61 + index);
    if (two_results) continue;
    source.absolute = b.bit(8 + index);
    if (b.bit(11 + index) && operation.sources[index].is_16_bit()) source.select = Select::Word1;
  }
  if (operation.has(KeepsHalf)) keep_other_half(b, b.bit(14));
  decode_clamp_and_scale(b, b.bit(15), b.field(60, 59));
}

void decode_vop3p(Builder& b) {
  if (!b.choose(OpcodeSpace::Vop3p, b.field(22, 16))) return;
  const Operation& operation = b.operation();
  if (operation.has(Matrix)) return decode_matrix(b);
  const Codes codes = long_form_codes(b);
  decode_operands(b, codes);

  for (unsigned index = 0; index < value_count(operation); ++index) {
    const bool op_sel = b.bit(11 + index), op_sel_hi = b.bit(index == 2 ? 14 : 59 + index);
    const Kind kind = operation.sources[index].kind;
    Source& source = b.in.sources[index];
    if (operation.has(MixesPrecision)) {
      if (op_sel_hi) {
        source = b.source(codes.sources[index], {Kind::Half, 1});
        source.select = op_sel ? Select::WidenedWord1 : Select::WidenedWord0;
      }
      source.absolute = b.bit(8 + index);
    } else if (kind == Kind::PackedShort || kind == Kind::PackedHalf || kind == Kind::PackedFloat) {
      source.select = op_sel ? (op_sel_hi ? Select::HighTwice : Select::Swapped)
                             : (op_sel_hi ? Select::All : Select::LowTwice);
      source.negate_high = b.bit(8 + index);
    }
    source.negate = b.bit(61 + index);
  }
  if (operation.has(KeepsHalf)) keep_other_half(b, operation.has(HighHalf));
  decode_clamp_and_scale(b, b.bit(15), 0);
}

}  // namespace wavestep::vgpu::gfx9
