#include "vgpu/isa/dual_issue.h"
#include "vgpu/isa/gfx11/formats.h"
#include "vgpu/isa/gfx11/opcodes.h"

namespace wavestep::vgpu::gfx11 {
namespace {

constexpr unsigned kDpp8Code = 233, kDpp8FetchInactiveCode = 234;

/// If the first source's code says that a DPP dword follows, decodes that and takes the code from
/// there. Gives true for DPP16, which also has signs.
bool decode_dpp(Builder& b, Codes& codes) {
  const unsigned code = codes.sources[0];
  if (code != kDppCode && code != kDpp8Code && code != kDpp8FetchInactiveCode) return false;
  const unsigned first = b.extend();
  if (!b.operation().sources[0]) return false;
  codes.sources[0] = kFirstVgprCode + b.field(first + 7, first);
  if (code == kDppCode) {
    decode_dpp_control(b, first);
    return true;
  }
  b.in.dpp = {.control = Dpp::kEight | b.field(first + 31, first + 8),
              .row_mask = 15,
              .bank_mask = 15,
              .zero_if_absent = true,
              .fetch_inactive = code == kDpp8FetchInactiveCode};
  return false;
}

/// The mask of v_cmp_class_f16 is half a register too, whatever its type says.
bool takes_half(const Operation& operation, unsigned index) {
  return operation.sources[operation.result ? index : 0].is_16_bit();
}

/// Every 16-bit result fills half a register, and leaves the other half alone.
void place_result(Builder& b, bool high) {
  const Operation& operation = b.operation();
  if (!operation.result.is_16_bit()) return;
  keep_other_half(b, high);
  if (operation.has(Accumulates)) b.in.sources[2].select = high ? Select::Word1 : Select::All;
  if (operation.has(Unmodified)) b.in.handler = operation.handler;  // It finds its halves itself.
}

/// Some dot products take an inline float for both elements. A bf16 is the top of a float.
void spread_constants(Builder& b, const Codes& codes) {
  const Operation& operation = b.operation();
  for (unsigned index = 0; index < 2; ++index) {
    Source& source = b.in.sources[index];
    const Kind kind = operation.sources[index].kind;
    const bool is_brain = kind == Kind::PackedShort;
    if (!is_inline_float(codes.sources[index]) || operation.result.kind != Kind::Float ||
        !(is_brain || (kind == Kind::PackedHalf && operation.has(Accumulates)))) {
      continue;
    }
    source.value = (is_brain ? source.value >> 16 : source.value) * 0x10001;
    source.select = Select::All;
  }
}

/// In a short form, the top bit of a 16-bit operand's register number chooses the half.
bool take_half_bit(unsigned& code) {
  constexpr unsigned kHighHalf = 128;
  const bool high = (code & kHighHalf) != 0;
  code &= ~kHighHalf;
  return high;
}

bool compares_to_exec(unsigned opcode) {
  return kFirstCompareToExec <= opcode && opcode < kFirstVop2;
}

void decode_short_form(Builder& b, unsigned opcode) {
  if (!b.choose(OpcodeSpace::Vop3, opcode)) return;
  const Operation& operation = b.operation();
  Codes codes = short_form_codes(b);
  if (compares_to_exec(opcode)) codes.mask = kExec;
  const bool has_signs = decode_dpp(b, codes);

  std::array<bool, 2> high{};
  for (unsigned index = 0; index < high.size(); ++index) {
    unsigned& code = codes.sources[index];
    high[index] = takes_half(operation, index) && code >= kFirstVgprCode && take_half_bit(code);
  }
  const bool result_is_high = operation.result.is_16_bit() && take_half_bit(codes.destination);
  decode_vector_operands(b, codes);
  if (high[0]) b.in.sources[0].select = Select::Word1;
  if (high[1]) b.in.sources[operation.has(LiteralFactor) ? 2 : 1].select = Select::Word1;
  if (has_signs) decode_dpp_signs(b);
  spread_constants(b, codes);
  place_result(b, result_is_high);
}

void decode_wmma(Builder& b) {
  const Operation& operation = b.operation();
  const Codes codes = long_form_codes(b);
  for (unsigned index = 0; index < 3; ++index) {
    const unsigned code = codes.sources[index];
    const unsigned lowest = index == 2 ? kFirstConstantCode : kFirstVgprCode;
    Source& source = b.in.sources[index] = b.source(code, operation.sources[index]);
    if (code < lowest || code == kLiteralCode || source.file == File::Status) b.mark_illegal();
    source.negate = source.sign_extend = b.bit(61 + index);
    source.negate_high = b.bit(8 + index);
  }
  b.in.destination = b.row_destination(File::Vector, codes.destination, operation.result);
  b.in.offset = static_cast<int32_t>(b.field(13, 13) | b.field(15, 15) << 1);  // op_sel, clamp
  b.in.handler = operation.handler;
}

Instruction decode_half(Builder b, unsigned opcode, const Codes& codes) {
  if (b.choose(OpcodeSpace::Vopd, opcode)) {
    decode_vector_operands(b, codes);
    spread_constants(b, codes);
  }
  return b.finish();
}

}  // namespace

void decode_vop1(Builder& b) {
  constexpr unsigned kVop1Count = 128;
  if (b.field(16, 9) < kVop1Count) decode_short_form(b, kFirstVop1 + b.field(16, 9));
}

void decode_vop2(Builder& b) { decode_short_form(b, kFirstVop2 + b.field(30, 25)); }
void decode_vopc(Builder& b) { decode_short_form(b, b.field(24, 17)); }

void decode_vop3(Builder& b) {
  const unsigned opcode = b.field(25, 16);
  if (!b.choose(OpcodeSpace::Vop3, opcode)) return;
  const Operation& operation = b.operation();
  Codes codes = long_form_codes(b);
  if (compares_to_exec(opcode)) codes.destination = kExec;
  decode_dpp(b, codes);
  decode_vop3_fields(b, codes);
  if (!operation.result && takes_half(operation, 1) && b.bit(12)) {
    b.in.sources[1].select = Select::Word1;
  }
  if (operation.has(ChoosesLanes)) {
    b.in.dpp.fetch_inactive = b.bit(11);
    b.in.dpp.zero_if_absent = b.bit(12);
  }
  place_result(b, b.bit(14));
}

void decode_vop3p(Builder& b) {
  if (!b.choose(OpcodeSpace::Vop3p, b.field(22, 16))) return;
  if (b.operation().has(Matrix)) return decode_wmma(b);
  Codes codes = long_form_codes(b);
  decode_dpp(b, codes);
  decode_vop3p_fields(b, codes);
  spread_constants(b, codes);
}

void decode_vopd(Builder& b) {
  const Codes x{b.field(63, 56), {b.field(8, 0), kFirstVgprCode + b.field(16, 9), kVcc}};
  // One destination is even and the other odd.
  const Codes y{b.field(55, 49) << 1 | (~x.destination & 1),
                {b.field(40, 32), kFirstVgprCode + b.field(48, 41), kVcc}};
  b.in = issue_together(decode_half(b, b.field(25, 22), x), decode_half(b, b.field(21, 17), y));
}

}  // namespace wavestep::vgpu::gfx11
