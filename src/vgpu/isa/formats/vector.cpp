#include <algorithm>

#include "vgpu/isa/formats/common.h"
#include "vgpu/isa/modifiers.h"

namespace wavestep::vgpu {

Codes short_form_codes(const Builder& b) {
  return {b.field(24, 17), {b.field(8, 0), kFirstVgprCode + b.field(16, 9), kVcc}};
}

Codes long_form_codes(const Builder& b) {
  return {b.field(7, 0), {b.field(40, 32), b.field(49, 41), b.field(58, 50)}};
}

void keep_other_half(Builder& b, bool high) {
  b.in.output.select = high ? Select::Word1 : Select::Word0;
  b.in.output.unused = Unused::Kept;
}

void decode_vector_operands(Builder& b, Codes codes) {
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

void decode_dpp_control(Builder& b, unsigned first) {
  const unsigned control = b.field(first + 16, first + 8);
  if (!is_dpp_control(control, b.arch())) return b.mark_illegal();
  b.in.dpp = {.control = control,
              .row_mask = static_cast<uint8_t>(b.field(first + 31, first + 28)),
              .bank_mask = static_cast<uint8_t>(b.field(first + 27, first + 24)),
              .zero_if_absent = b.bit(first + 19),
              .fetch_inactive = b.arch().is_rdna() && b.bit(first + 18)};
}

void decode_dpp_signs(Builder& b) {
  for (unsigned index = 0; index < std::min(value_count(b.operation()), 2U); ++index) {
    b.in.sources[index].negate = b.bit(52 + 2 * index);
    b.in.sources[index].absolute = b.bit(53 + 2 * index);
  }
}

void decode_vop3_fields(Builder& b, Codes codes) {
  const Operation& operation = b.operation();
  // With two results, the mask's register takes the bits of abs and op_sel.
  const bool two_results = operation.has(WritesMask) && operation.result;
  codes.mask = two_results ? b.field(14, 8) : codes.destination;
  decode_vector_operands(b, codes);

  for (unsigned index = 0; index < value_count(operation); ++index) {
    Source& source = b.in.sources[index];
    source.negate = b.bit(61 + index);
    if (two_results) continue;
    source.absolute = b.bit(8 + index);
    if (b.bit(11 + index) && operation.sources[index].is_16_bit()) source.select = Select::Word1;
  }
  if (operation.has(KeepsHalf)) keep_other_half(b, b.bit(14));
  if (operation.has(KeepsBytes)) {
    b.in.output.select = static_cast<Select>(b.field(14, 13));
    b.in.output.unused = Unused::Kept;
  }
  decode_clamp_and_scale(b, b.bit(15), b.field(60, 59));
}

void decode_vop3p_fields(Builder& b, const Codes& codes) {
  const Operation& operation = b.operation();
  decode_vector_operands(b, codes);

  for (unsigned index = 0; index < value_count(operation); ++index) {
    const bool op_sel = b.bit(11 + index), op_sel_hi = b.bit(index == 2 ? 14 : 59 + index);
    const Kind kind = operation.sources[index].kind;
    Source& source = b.in.sources[index];
    if (operation.has(ChoosesSigns)) {
      source.sign_extend = b.bit(61 + index);
      continue;
    }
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

}  // namespace wavestep::vgpu
