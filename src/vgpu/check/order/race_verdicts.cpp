// The part of RaceDetector that decides whether two accesses that nothing orders are a race. They
// are none if the source may have said that they are atomic, and the machine code cannot tell.

#include <algorithm>
#include <cstring>

#include "vgpu/check/order/race_detector.h"

namespace wavestep::vgpu {
namespace {

bool is_local(const Access* access) { return access != nullptr && access->space == Space::Local; }

template <class Visit>
void each_byte(uint64_t bytes, Visit visit) {
  for_each_lane(bytes, visit);
}

/// Those of the access that touch the piece.
LaneMask lanes_in(const Piece& piece, const Access& access) {
  LaneMask lanes = 0;
  if (piece.layout.stride != 0) {
    each_byte(piece.bytes, [&](unsigned byte) { lanes |= lane_bit(piece.layout.lane_at(byte)); });
    return lanes;
  }
  if (access.addresses.pattern == Pattern::Uniform) return access.addresses.lanes;
  const uint64_t address = access.address(piece.layout.lane);
  for_each_lane(access.addresses.lanes, [&](unsigned lane) {
    if (access.address(lane) == address) lanes |= lane_bit(lane);
  });
  return lanes;
}

std::byte stored_byte(const Access& store, unsigned lane, unsigned position) {
  if (store.instruction.operation->movement.part == Part::HighHalf) position += 2;
  return static_cast<std::byte>(store.data[position / 4][lane] >> 8 * (position % 4));
}

}  // namespace

bool RaceDetector::judge_encounters(const Access* access, bool acquires) {
  bool stops = false;
  counted_.clear();
  for (size_t begin = 0, end = 0; begin < encounters_.size(); begin = end) {
    // A store of the value that another wave has just stored changes nothing for anyone.
    uint64_t rewritten = 0;
    for (; end < encounters_.size() && encounters_[end].piece.line == encounters_[begin].piece.line;
         ++end) {
      const Encounter encounter = encounters_[end];
      if (access == nullptr || !is_store(stamp_.kind) || !is_store(encounter.earlier.kind) ||
          !stores_same_value(encounter, *access)) {
        continue;
      }
      rewritten |= encounter.piece.bytes;
      if (!releases(stamp_.kind)) mark_as_rewritten(encounter.piece, access->space);
    }
    for (const Encounter& encounter : std::span(encounters_).subspan(begin, end - begin)) {
      const Stamp& earlier = encounter.earlier;
      if (is_race(encounter, access, rewritten)) {
        stops |= report(encounter, access);
      } else if (!is_read(earlier.kind) && !work_->is_transfer &&
                 (acquires || (is_read(stamp_.kind) && synchronises(stamp_)))) {
        acquire_from(earlier);
      } else if (is_store(stamp_.kind) && is_store(earlier.kind) && !releases(earlier.kind) &&
                 earlier.work == stamp_.work) {
        publish(earlier);  // Someone may have read it as a flag, and its record is gone now.
      } else if (releases(earlier.kind) && releases(stamp_.kind)) {
        if (earlier.work != stamp_.work) workgroup_->has_displaced_outsider = true;
        workgroup_->displaced = std::max(workgroup_->displaced, earlier.time);
      }
    }
  }
  encounters_.clear();
  return stops;
}

bool RaceDetector::is_race(const Encounter& encounter, const Access* access, uint64_t rewritten) {
  using enum AccessKind;
  const Stamp &earlier = encounter.earlier, &later = stamp_;
  const auto either_is = [&](AccessKind kind) {
    return earlier.kind == kind || later.kind == kind;
  };
  if ((encounter.piece.bytes & ~rewritten) == 0 || either_is(SyncRead) || either_is(Attempt)) {
    return false;
  }
  if (later.kind == Read) {
    return earlier.kind != Rewrite && read_races_with(later, earlier, is_local(access));
  }
  if (earlier.kind == Read) return read_races_with(earlier, later, is_local(access));
  if (!either_is(Update)) return stores_race(earlier, access);
  if (earlier.kind == later.kind) return false;

  // A store may release a lock, or be an exchange whose result is not used.
  const Stamp& store = later.kind == Update ? earlier : later;
  const Site* const site = site_of(store);
  return !synchronises(store) && (site == nullptr || site->nature.has_source) &&
         !site_of(later.kind == Update ? later : earlier)->nature.is_exchange;
}

bool RaceDetector::read_races_with(const Stamp& read, const Stamp& write, bool is_local) {
  if (synchronises(read)) return false;
  const Site* const load = site_of(read);
  if (write.kind != AccessKind::Update || load == nullptr) return true;
  // LDS has no cache, so no bit tells an atomic load there.
  if (is_local && !load->nature.has_source) return false;
  // A look before an update, as in a loop of compare-and-swap or a test before atomicMax.
  // In a loop that was unrolled, the update may be an earlier copy of the look's own.
  const Site& update = *site_of(write);
  return update.nature.is_sum || !(load->precedes(update) || load->nature.leads_to_update);
}

bool RaceDetector::stores_race(const Stamp& earlier, const Access* access) {
  if (synchronises(earlier) && synchronises(stamp_)) return false;
  const Site* const site = site_of(stamp_);
  if (site == nullptr || site_of(earlier) == nullptr || site->nature.has_source) return true;
  // Only CDNA3 marks atomic stores, and only in global memory. Most are of one word.
  const bool is_marked = !is_local(access) && device_.machine.arch.encoding == Encoding::Cdna3;
  return is_marked || earlier.layout.stride != 0 || access->size < 4 || access->size > 8;
}

bool RaceDetector::stores_same_value(const Encounter& encounter, const Access& access) {
  const Piece& piece = encounter.piece;
  if (access.data == nullptr) return false;
  const bool is_global = access.space == Space::Global;
  if (is_global && !device_.stores.await(encounter.earlier, slot_)) return true;

  const unsigned first = std::countr_zero(piece.bytes), end = std::bit_width(piece.bytes);
  std::array<std::byte, kLineSize> line{};
  const ByteSpan held = std::span(line).subspan(first, end - first);
  if (const std::byte* memory =
          access.port.peek(access.space, AddressRange{first, end} + piece.line)) {
    std::memcpy(held.data(), memory, held.size());
  } else if (is_global) {
    device_.machine.memory.read(piece.line + first, held);
  }
  bool is_same = true;
  each_byte(piece.bytes, [&](unsigned byte) {
    const unsigned lane = piece.layout.lane_at(byte);
    is_same &= line[byte] == stored_byte(access, lane, piece.line + byte - access.address(lane));
  });
  return is_same;
}

Site* RaceDetector::site_of(const Stamp& access) {
  return access.site != 0 ? &sites_.examined(access.site) : nullptr;
}

bool RaceDetector::synchronises(const Stamp& access) {
  return access.kind == AccessKind::SyncWrite ||
         (access.site != 0 && site_of(access)->synchronises);
}

bool RaceDetector::report(const Encounter& encounter, const Access* access) {
  if (!reports_) return false;
  const Piece& piece = encounter.piece;
  const bool is_wave = !work_->is_transfer;
  Race race{.earlier = encounter.earlier,
            .later = stamp_,
            .address = {piece.line + std::countr_zero(piece.bytes),
                        is_local(access) ? AddressSpace::Local : AddressSpace::Global},
            .lacks_fence = encounter.earlier.work == stamp_.work &&
                           stamp_.kind == AccessKind::Read && is_released(encounter.earlier),
            .wave = is_wave ? wave_id_ : 0};
  race.later.layout = piece.layout;
  const findings::Receipt receipt = device_.reports.add(race);
  if (receipt.count == nullptr) return false;
  if (access == nullptr) {
    ++*receipt.count;
    return false;
  }

  auto counted = std::ranges::find(counted_, receipt.count, [](auto& each) { return each.first; });
  if (counted == counted_.end()) counted = counted_.insert(counted, {receipt.count, 0});
  const LaneMask lanes = lanes_in(piece, *access) & ~counted->second;
  counted->second |= lanes;
  *receipt.count += std::popcount(lanes);
  return receipt.stops && is_wave;
}

}  // namespace wavestep::vgpu
