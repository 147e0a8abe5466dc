#include "vgpu/check/memory/transfers.h"

#include <algorithm>

#include "vgpu/check/memory/propagation.h"
#include "vgpu/isa/dependence.h"

namespace wavestep::vgpu {
namespace {

/// Beyond this, to test each lane is quicker than to test all that lies between them.
constexpr uint64_t kWidestRange = 4096;

unsigned dwords_of(const Access& access) { return (access.size + 3) / 4; }
unsigned bytes_in(const Access& access, unsigned dword) {
  return std::min(access.size - 4 * dword, 4U);
}

/// One lane stands for all in a scalar access.
LaneMask distinct(const Access& access, LaneMask lanes) {
  return access.is_scalar ? lanes & -lanes : lanes;
}

Origin origin_of(const Access& access, unsigned lane, unsigned dword) {
  constexpr unsigned kStackPointer = 32, kFramePointer = 33;
  return {
      .pc = access.instruction.address,
      .address = access.address(lane) + 4 * dword,
      .space = access.space,
      .lane = static_cast<uint8_t>(lane),
      .size = static_cast<uint8_t>(access.size),
      .stack_pointer = access.wave.scalars[kStackPointer],
      .frame_pointer = access.wave.scalars[kFramePointer],
      .return_address = access.wave.calls.empty() ? 0 : access.wave.calls.back().return_address};
}

/// Its addresses are those of the first unknown bytes.
Origin origin_of(const Access& access, const Marks& loaded, unsigned dword) {
  const auto lanes = std::make_shared<Origin::Lanes>(Origin::Lanes{loaded.lanes});
  for_each_lane(loaded.lanes, [&](unsigned lane) {
    lanes->addresses[lane] =
        access.address(lane) + 4 * dword + std::countr_zero(loaded.bits[lane]) / 8;
  });
  Origin origin = origin_of(access, std::countr_zero(loaded.lanes), dword);
  origin.lanes = lanes;
  return origin.for_lane(origin.lane);
}

bool stores_marks(const Access& access, const RegisterShadow& registers) {
  if (access.registers.file == File::None) return false;
  const unsigned first = slot_of(access.registers.file, access.registers.index);
  for (unsigned dword = 0; dword < dwords_of(access); ++dword) {
    const Marks* marks = registers.find(first + dword);
    if (marks != nullptr && (marks->lanes & access.addresses.lanes) != 0) return true;
  }
  return false;
}

/// One access to an allocation or to LDS.
class SharedTransfer {
 public:
  SharedTransfer(const Access& access, LaneMask lanes, const SharedShadow& memory)
      : access_(access), lanes_(distinct(access, lanes)), memory_(memory) {
    if (lanes == access.addresses.lanes && access.extent().size() <= kWidestRange)
      range_ = access.extent() + -memory.start;
  }

  bool is_all_written() const { return !range_.empty() && memory_.shadow.is_written(range_); }

  void load(RegisterShadow& registers) const {
    const LaneMask lanes = unwritten_lanes();
    if (lanes == 0 || access_.registers.file == File::None) return;
    for (unsigned dword = 0; dword < dwords_of(access_); ++dword) {
      Marks marks;
      for_each_lane(lanes, [&](unsigned lane) { marks.set(lane, {0, unwritten(lane, dword)}); });
      if (marks.lanes == 0) continue;
      marks.origin = origin_of(access_, marks, dword);
      mark_loaded(access_, dword, marks, registers);
    }
  }

  void write() const {
    if (!range_.empty() && access_.is_solid()) return memory_.shadow.write(range_);
    for_each_lane(lanes_, [&](unsigned lane) { memory_.shadow.write(offsets_of(lane)); });
  }

  /// What was computed has been reported, and counts as written.
  void store_marked(const RegisterShadow& registers) const {
    for (unsigned dword = 0; dword < dwords_of(access_); ++dword) {
      Marks marks = marks_of_stored(access_, dword, registers);
      marks.clear(marks.computed);
      if (marks.lanes != 0 && memory_.allocation != nullptr)
        memory_.allocation->holds_copies = true;
      for_each_lane(lanes_, [&](unsigned lane) {
        memory_.shadow.set_unwritten(offsets_of(lane).begin + 4 * dword, bytes_in(access_, dword),
                                     marks.bits[lane]);
      });
    }
  }

  Use update() const {
    const AtomicEffect effect = effect_of_atomic(*access_.instruction.operation);
    Use use{Use::Kind::Store};
    LaneMask changing = 0;
    for_each_lane(
        effect == AtomicEffect::Replaces ? lanes_ : unwritten_lanes(), [&](unsigned lane) {
          // Adding zero is one way to load atomically.
          const bool is_zero = std::ranges::all_of(std::span(access_.data, dwords_of(access_)),
                                                   [&](const Row& row) { return row[lane] == 0; });
          if (is_zero && is_identity_with_zero(*access_.instruction.operation)) return;
          changing |= lane_bit(lane);
          // A swap that compares a whole dword stands in for one of its bytes or halves.
          constexpr uint32_t kInBothHalves = 0x8000'8000;
          if (effect == AtomicEffect::Computes ||
              (effect == AtomicEffect::Compares && (~unwritten(lane, 0) & kInBothHalves) == 0)) {
            use.lanes |= lane_bit(lane);
          }
        });
    if (use.lanes != 0) use.origin = origin_of(access_, std::countr_zero(use.lanes), 0);
    for_each_lane(changing, [&](unsigned lane) { memory_.shadow.write(offsets_of(lane)); });
    return use;
  }

 private:
  AddressRange offsets_of(unsigned lane) const {
    return AddressRange{0, access_.size} + (access_.address(lane) - memory_.start);
  }
  uint32_t unwritten(unsigned lane, unsigned dword) const {
    return memory_.shadow.unwritten(offsets_of(lane).begin + 4 * dword, bytes_in(access_, dword));
  }

  LaneMask unwritten_lanes() const {
    const bool asks_host = memory_.allocation != nullptr;
    const bool is_solid = !range_.empty() && access_.is_solid();
    if (asks_host && is_solid) {
      memory_.host_stores->settle(*memory_.allocation, range_);
      if (is_all_written()) return 0;
    }
    LaneMask lanes = 0;
    for_each_lane(lanes_, [&](unsigned lane) {
      const AddressRange offsets = offsets_of(lane);
      if (memory_.shadow.is_written(offsets)) return;
      if (asks_host && !is_solid) memory_.host_stores->settle(*memory_.allocation, offsets);
      if (!memory_.shadow.is_written(offsets)) lanes |= lane_bit(lane);
    });
    return lanes;
  }

  const Access& access_;
  const LaneMask lanes_;
  const SharedShadow& memory_;
  AddressRange range_;  ///< Has the offsets of all the lanes, unless it is empty.
};

void load_private(const Access& access, LaneMask lanes, const PrivateShadow& memory,
                  RegisterShadow& registers, unsigned dword) {
  Marks marks;
  for_each_lane(lanes, [&](unsigned lane) {
    marks.set(lane, memory.load(access.address(lane) + 4 * dword, bytes_in(access, dword), lane,
                                marks.origin));
  });
  if (marks.lanes == 0) return;
  if (marks.origin.pc == 0) marks.origin = origin_of(access, marks, dword);
  mark_loaded(access, dword, marks, registers);
}

void store_private(const Access& access, LaneMask lanes, PrivateShadow& memory,
                   const RegisterShadow& registers, unsigned dword) {
  const Marks marks =
      access.registers.file != File::None ? marks_of_stored(access, dword, registers) : Marks{};
  for_each_lane(lanes, [&](unsigned lane) {
    memory.store(access.address(lane) + 4 * dword, bytes_in(access, dword), lane,
                 marks.in_lane(lane), marks.origin);
  });
}

}  // namespace

Use transfer(const Access& access, LaneMask lanes, const SharedShadow& memory,
             RegisterShadow& registers) {
  const SharedTransfer transfer(access, lanes, memory);
  if (access.direction == Direction::Store && stores_marks(access, registers)) [[unlikely]] {
    transfer.store_marked(registers);
    return find_computed(access, lanes, registers);
  }
  if (transfer.is_all_written()) return {};
  switch (access.direction) {
    case Direction::Load: transfer.load(registers); return {};
    case Direction::Store: transfer.write(); return {};
    default: return transfer.update();
  }
}

void transfer(const Access& access, LaneMask lanes, PrivateShadow& memory,
              RegisterShadow& registers) {
  const uint64_t offset = access.extent().begin;
  const bool are_alike = access.addresses.pattern == Pattern::Uniform &&
                         offset % 4 + access.size <= 4 * dwords_of(access);
  const bool is_plain = are_alike && access.direction == Direction::Store && access.size >= 4 &&
                        !stores_marks(access, registers);
  for (unsigned dword = 0; dword < dwords_of(access); ++dword) {
    if (is_plain) {
      memory.make_known(offset + 4 * dword, lanes);
    } else if (access.direction != Direction::Load) {
      store_private(access, lanes, memory, registers, dword);
    } else if (const LaneMask rest = lanes & ~(are_alike ? memory.known_at(offset + 4 * dword) : 0);
               rest != 0 && access.registers.file != File::None) {
      load_private(access, rest, memory, registers, dword);
    }
  }
}

Use find_computed(const Access& access, LaneMask lanes, const RegisterShadow& registers) {
  Use use{Use::Kind::Store};
  if (access.direction != Direction::Store || !stores_marks(access, registers)) return use;
  for (unsigned dword = 0; dword < dwords_of(access); ++dword) {
    const Marks marks = marks_of_stored(access, dword, registers);
    if (use.lanes == 0) use.origin = marks.origin;
    use.lanes |= marks.computed & lanes;
  }
  return use;
}

void mark_overhang(const Access& access, LaneMask lanes, uint64_t end, RegisterShadow& registers) {
  Origin origin = origin_of(access, std::countr_zero(lanes), 0);
  origin.is_overhang = true;
  for (unsigned dword = 0; dword < dwords_of(access); ++dword) {
    Marks marks{.origin = origin};
    for_each_lane(distinct(access, lanes), [&](unsigned lane) {
      const uint64_t inside = end - std::min(end, access.address(lane) + 4 * dword);
      // Even to copy them is a finding.
      if (inside < 4)
        marks.set(lane, joined({}, kAnything, 8 * inside).cut(8 * bytes_in(access, dword)));
    });
    mark_loaded(access, dword, marks, registers);
  }
}

void copy_shadow(CheckedAllocation* to, uint64_t to_offset, CheckedAllocation* from,
                 uint64_t from_offset, uint64_t size, const HostStores& host_stores) {
  Shadow* const target = to != nullptr ? to->live_shadow() : nullptr;
  const Shadow* source = from != nullptr ? from->live_shadow() : nullptr;
  if (source != nullptr) host_stores.settle(*from, AddressRange{0, size} + from_offset);
  if (target == nullptr) return;
  for (uint64_t done = 0; done < size; done += kWidestRange) {
    const AddressRange piece{done, std::min(done + kWidestRange, size)};
    if (source == nullptr || source->is_written(piece + from_offset)) {
      target->write(piece + to_offset);
      continue;
    }
    to->holds_copies = true;
    for (uint64_t at = piece.begin; at < piece.end; at += 4) {
      const unsigned count = std::min<uint64_t>(4, piece.end - at);
      target->set_unwritten(to_offset + at, count, source->unwritten(from_offset + at, count));
    }
  }
}

}  // namespace wavestep::vgpu
