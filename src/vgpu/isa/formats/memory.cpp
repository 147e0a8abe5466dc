#include "vgpu/isa/formats/common.h"

namespace wavestep::vgpu {

Type memory_result(const Builder& b, bool returns) {
  const bool discards = b.operation().movement.direction == Direction::Atomic && !returns;
  return discards || b.in.to_lds ? kNone : b.operation().result;
}

void decode_ds_operands(Builder& b, File data, bool global_share) {
  const Operation& operation = b.operation();
  if (global_share && !operation.has(GlobalShare)) b.mark_unimplemented();
  b.in.offset = static_cast<int32_t>(b.field(15, 0));
  b.in.sources = {b.row_source(File::Vector, b.field(39, 32), operation.sources[0]),
                  b.row_source(data, b.field(47, 40), operation.sources[1]),
                  b.row_source(data, b.field(55, 48), operation.sources[2])};
  b.in.destination = b.row_destination(data, b.field(63, 56), operation.result);
}

std::optional<OpcodeSpace> flat_segment(unsigned number) {
  constexpr std::array kSegments = {OpcodeSpace::Flat, OpcodeSpace::Scratch, OpcodeSpace::Global};
  return number < kSegments.size() ? std::optional(kSegments[number]) : std::nullopt;
}

void decode_flat_operands(Builder& b, OpcodeSpace segment, File data, bool returns,
                          bool has_scratch_vgpr) {
  const bool is_scratch = segment == OpcodeSpace::Scratch;
  b.in.offset =
      segment == OpcodeSpace::Flat ? static_cast<int32_t>(b.field(11, 0)) : b.signed_field(12, 0);
  if (b.in.has_base) b.in.scalar = b.scalar_registers(b.field(54, 48), is_scratch ? 1 : 2);
  // A scalar base takes the place of one dword of a global address.
  const unsigned width = is_scratch ? has_scratch_vgpr : 2 - b.in.has_base;
  b.in.sources[0] = b.row_source(File::Vector, b.field(39, 32), dwords(width));
  b.in.sources[1] = b.row_source(data, b.field(47, 40), b.operation().sources[1]);
  b.in.destination = b.row_destination(data, b.field(63, 56), memory_result(b, returns));
}

void decode_buffer_operands(Builder& b, File data) {
  b.in.offset = static_cast<int32_t>(b.field(11, 0));
  b.in.scalar = b.scalar_registers(4 * b.field(52, 48), 4);
  b.in.sources = {
      b.row_source(File::Vector, b.field(39, 32), dwords(b.in.has_index + b.in.has_offset)),
      b.row_source(data, b.field(47, 40), b.in.to_lds ? kNone : b.operation().sources[1]),
      b.source(b.field(63, 56), kB32)};
  b.in.destination = b.row_destination(data, b.field(47, 40), memory_result(b, b.bit(14)));
}

}  // namespace wavestep::vgpu
