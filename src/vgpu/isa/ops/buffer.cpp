#include "vgpu/isa/ops/buffer.h"

#include "vgpu/isa/ops/movements.h"

namespace wavestep::vgpu {
namespace {

/// RDNA's ways of checking the range.
enum class Bounds : uint8_t { Structured, IndexOnly, Unchecked, Raw };

/// Calls `visit` with the addresses of the lanes that move equally much, and with the instruction
/// cut down to that, until it gives false.
template <class Visit>
bool each_group(Execution& x, const Instruction& in, const BufferLanes& lanes, Visit visit) {
  for (unsigned count = 1; count < lanes.by_dwords_in_range.size(); ++count) {
    if (lanes.by_dwords_in_range[count] == 0) continue;
    Addresses addresses;
    lanes.survey(x, count, addresses);
    Operation operation = *in.operation;
    operation.movement.size = std::min<unsigned>(operation.movement.size, 4 * count);
    Instruction shortened = in;
    shortened.operation = &operation;
    if (!visit(addresses, shortened)) return false;
  }
  return true;
}

}  // namespace

uint64_t BufferDescriptor::locate(uint32_t index, uint32_t offset) const {
  const uint64_t element = element_size(), group = index_stride();
  if (element == 0) return uint64_t{index} * stride() + offset;
  return (index / group * stride() + offset / element * element) * group + index % group * element +
         offset % element;
}

unsigned BufferDescriptor::dwords_in_range(const Reach& reach) const {
  const unsigned all = (reach.size + 3) / 4, whole = reach.index < records() ? all : 0;
  // CDNA asks only that a dword begin in range.
  const unsigned needed = is_rdna_ ? std::min(reach.size, 4U) : 1;
  const auto below = [&](int64_t limit) -> unsigned {
    return std::clamp<int64_t>((limit - reach.offset + 4 - needed) / 4, 0, all);
  };
  const int64_t raw_limit = int64_t{records()} - reach.scalar_offset;
  if (!is_rdna_) {
    if (adds_lane() && !reach.has_index) return all;
    return stride() != 0 && reach.has_index ? whole : below(raw_limit);
  }
  switch (static_cast<Bounds>(words_[3] >> 28 & 3)) {
    case Bounds::IndexOnly: return whole;
    case Bounds::Unchecked: return records() != 0 ? all : 0;
    case Bounds::Raw:
      if (element_size() == 0 || stride() == 0) return below(raw_limit);
      break;
    case Bounds::Structured: break;
  }
  return std::min(whole, below(stride()));
}

BufferLanes::BufferLanes(Execution& x, const Instruction& in, unsigned size, bool all_or_nothing) {
  const BufferDescriptor buffer(*x.wave, in.scalar);
  const uint32_t scalar_offset = x.scalar(in.sources[2]);
  for_each_lane(x.exec(), [&](unsigned lane) {
    const uint32_t index =
        (in.has_index ? x.rows(in.sources[0])[0][lane] : 0) + (buffer.adds_lane() ? lane : 0);
    const uint32_t offset =
        (in.has_offset ? x.rows(in.sources[0])[in.has_index][lane] : 0) + in.offset;
    const uint64_t address = buffer.base() + scalar_offset + buffer.locate(index, offset);
    low[lane] = address;
    high[lane] = address >> 32;

    const unsigned count =
        buffer.dwords_in_range({in.has_index, index, offset, scalar_offset, size});
    by_dwords_in_range[all_or_nothing && 4 * count < size ? 0 : count] |= lane_bit(lane);
  });
}

void move_in_buffer(Execution& x, const Instruction& in) {
  const BufferLanes lanes(x, in, in.operation->movement.size,
                          in.operation->movement.direction == Direction::Atomic);
  const auto permitted = [&](const Addresses& addresses, const Instruction& part) {
    const Movement& movement = part.operation->movement;
    return x.memory.permits(Space::Global, addresses, {movement.direction, movement.size}, 0) ||
           x.fault();
  };
  const auto move = [&](const Addresses& addresses, const Instruction& part) {
    return move_data(x, part, Space::Global, addresses);
  };
  const bool several = std::ranges::count(lanes.by_dwords_in_range, 0) < 4;
  if ((several && !each_group(x, in, lanes, permitted)) || !each_group(x, in, lanes, move) ||
      in.destination.file == File::None)
    return;

  const Part part = in.operation->movement.part;
  const uint32_t kept = part == Part::Whole ? 0 : part == Part::LowHalf ? 0xffff0000 : 0xffff;
  LaneMask beyond = 0;
  for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword) {
    beyond |= lanes.by_dwords_in_range[dword];
    for_each_lane(beyond, [&](unsigned lane) { x.rows(in.destination)[dword][lane] &= kept; });
  }
}

}  // namespace wavestep::vgpu
