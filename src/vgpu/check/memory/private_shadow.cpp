#include "vgpu/check/memory/private_shadow.h"

namespace wavestep::vgpu {

Bits PrivateShadow::Dword::in_lane(unsigned lane) const {
  if (has_lane(known, lane)) return {};
  return marks && has_lane(marks->lanes, lane) ? marks->in_lane(lane) : Bits{0, UINT32_MAX};
}

Bits PrivateShadow::load(uint64_t offset, unsigned count, unsigned lane, Origin& origin) const {
  static const Dword kNeverWritten;
  Bits value;
  for (unsigned done = 0, part = 0; done < count; done += part) {
    const uint64_t at = offset + done;
    part = std::min<unsigned>(count - done, 4 - at % 4);
    const Dword& dword = at / 4 < dwords_.size() ? dwords_[at / 4] : kNeverWritten;
    const Bits bits = dword.in_lane(lane).field(at % 4 * 8, part * 8);
    if (bits.unknown != 0 && dword.marks && has_lane(dword.marks->lanes, lane) && origin.pc == 0)
      origin = dword.marks->origin;
    value = joined(value, bits, done * 8);
  }
  return value;
}

void PrivateShadow::store(uint64_t offset, unsigned count, unsigned lane, Bits value,
                          const Origin& origin) {
  for (unsigned done = 0, part = 0; done < count; done += part) {
    const uint64_t at = offset + done;
    part = std::min<unsigned>(count - done, 4 - at % 4);
    Dword& dword = dword_at(at);
    const unsigned position = at % 4 * 8;
    Bits rest = dword.in_lane(lane);
    rest.unknown &= ~(first_lanes(part * 8) << position);
    rest.computed &= rest.unknown;
    const Bits stored = value.field(done * 8, part * 8);
    const Bits bits = joined(rest.cut(32), stored, position);
    if (bits.unknown == 0) {
      dword.known |= lane_bit(lane);
      continue;
    }
    dword.known &= ~lane_bit(lane);
    if (!dword.marks) dword.marks = std::make_unique<Marks>();
    dword.marks->set(lane, bits);
    if (stored.unknown != 0) dword.marks->origin = origin;
  }
}

}  // namespace wavestep::vgpu
