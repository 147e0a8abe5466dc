#include "vgpu/isa/formats/common.h"

namespace wavestep::vgpu {
namespace {

void decode_scalar_operands(Builder& b) {
  const Operation& operation = b.operation();
  b.in.destination = b.scalar_destination(b.field(22, 16), operation.result);
  b.in.sources[0] = operation.has(Message) ? Source{.value = b.field(7, 0)}
                                           : b.source(b.field(7, 0), operation.sources[0]);
  b.in.sources[1] = b.source(b.field(15, 8), operation.sources[1]);
}

/// The 16-bit immediate is the last source, and may also be the distance of a branch.
void decode_immediate(Builder& b, unsigned index) {
  b.in.sources[index].value = b.signed_field(15, 0);
  b.in.offset = 4 + 4 * b.signed_field(15, 0);
}

}  // namespace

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

}  // namespace wavestep::vgpu
