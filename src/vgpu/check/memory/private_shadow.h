#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "vgpu/check/memory/marks.h"

namespace wavestep::vgpu {

/// Which bits of a wave's private memory are unknown. Compilers spill registers there, so it keeps
/// all that a register's marks have. Offsets are those in one lane's memory.
class PrivateShadow {
 public:
  /// Makes everything from an offset on never written.
  void forget_from(uint64_t offset) { dwords_.resize(std::min(dwords_.size(), (offset + 3) / 4)); }

  /// The lanes that know all of the dword that has the offset.
  LaneMask known_at(uint64_t offset) const {
    return offset / 4 < dwords_.size() ? dwords_[offset / 4].known : 0;
  }
  void make_known(uint64_t offset, LaneMask lanes) { dword_at(offset).known |= lanes; }

  // For up to four bytes of one lane.
  /// Sets `origin` if unknown bits among them were stored there.
  Bits load(uint64_t offset, unsigned count, unsigned lane, Origin& origin) const;
  void store(uint64_t offset, unsigned count, unsigned lane, Bits value, const Origin& origin);

 private:
  /// A lane that neither knows it nor has marks has never written it.
  struct Dword {
    LaneMask known = 0;
    std::unique_ptr<Marks> marks;

    Bits in_lane(unsigned lane) const;
  };

  Dword& dword_at(uint64_t offset) {
    if (offset / 4 >= dwords_.size()) dwords_.resize(offset / 4 + 1);
    return dwords_[offset / 4];
  }

  std::vector<Dword> dwords_;
};

}  // namespace wavestep::vgpu
