#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "vgpu/check/order/pieces.h"

namespace wavestep::vgpu {

/// A logical time. It grows along each wave, and from a release to whatever acquires it.
using Time = uint64_t;

enum class AccessKind : uint8_t {
  Read,
  SyncRead,  ///< An atomic or volatile load, or a poll. It races with nothing and leaves no record.
  Write,
  Rewrite,  ///< A store of the value that another wave had just stored.
  // The rest release.
  SyncWrite,  ///< An atomic or volatile store, or the first after a fence.
  Update,     ///< A read-modify-write.
  Attempt,    ///< One that changes nothing, such as a try for a lock that is taken.
};

constexpr bool is_read(AccessKind kind) { return kind <= AccessKind::SyncRead; }
constexpr bool is_store(AccessKind kind) {
  return kind >= AccessKind::Write && kind <= AccessKind::SyncWrite;
}
constexpr bool releases(AccessKind kind) { return kind >= AccessKind::SyncWrite; }

/// Who made an access, when and where.
struct Stamp {
  Time time = 0;
  uint32_t work = 0;  ///< `Work::number`.
  uint32_t wave = 0;  ///< Within the dispatch.
  uint32_t site = 0;
  AccessKind kind = AccessKind::Read;
  LaneLayout layout;

  bool has_wave_of(const Stamp& other) const { return work == other.work && wave == other.wave; }
};

struct Record {
  uint64_t bytes = 0;
  Stamp stamp;
};
static_assert(sizeof(Record) == 32);

/// The accesses to one line of memory that a later one could race with. For each byte that is the
/// last store and, of each other kind since then, the first and the last of each dispatch that
/// nothing has superseded.
class Line {
 public:
  Line() : elsewhere_(nullptr) {}
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line() { clear(); }

  /// `is_ordered(stamp)` says whether another wave's access happens before this one. For each that
  /// does not, unless both are reads, it calls `meet(stamp, shared bytes)`.
  template <class IsOrdered, class Meet>
  void add(uint64_t bytes, const Stamp& stamp, IsOrdered is_ordered, Meet meet);

  std::optional<Stamp> last_writer(unsigned byte) const;
  void clear();

 private:
  static constexpr unsigned kInPlace = 2;

  Record* records() { return capacity_ == kInPlace ? in_place_.data() : elsewhere_; }
  const Record* records() const { return capacity_ == kInPlace ? in_place_.data() : elsewhere_; }
  void make_room();

  uint16_t count_ = 0;
  uint16_t capacity_ = kInPlace;
  union {
    std::array<Record, kInPlace> in_place_;
    Record* elsewhere_;
  };
};

template <class IsOrdered, class Meet>
[[gnu::always_inline]] inline void Line::add(uint64_t bytes, const Stamp& stamp,
                                             IsOrdered is_ordered, Meet meet) {
  const AccessKind kind = stamp.kind;
  uint64_t unrecorded = kind == AccessKind::SyncRead ? 0 : bytes;
  uint64_t with_first = 0;  // Bytes of which this dispatch's first such access has been seen.
  Record* const first = records();
  Record* kept = first;
  for (Record& record : std::span(first, count_)) {
    if (const uint64_t shared = record.bytes & bytes; shared != 0) {
      const Stamp& earlier = record.stamp;
      const bool is_own = earlier.has_wave_of(stamp);
      const bool is_before = is_own || is_ordered(earlier);
      if (!is_before && !(is_read(kind) && is_read(earlier.kind))) meet(earlier, shared);

      if (earlier.kind != kind || is_store(kind)) {
        if (is_store(kind)) record.bytes &= ~shared;
      } else if (is_own && earlier.time == stamp.time) {
        unrecorded &= ~shared;
      } else if (is_before) {
        record.bytes &= ~shared;
      } else if (earlier.work == stamp.work) {
        // Another thread's release may have overtaken this one, and then stands for both.
        if (!releases(kind) || earlier.time < stamp.time) record.bytes &= ~(shared & with_first);
        with_first |= shared;
      }
      if (record.bytes == 0) continue;
    }
    if (kept != &record) *kept = record;
    ++kept;
  }
  count_ = kept - first;
  if (unrecorded == 0) return;
  if (count_ == capacity_) make_room();
  records()[count_++] = {unrecorded, stamp};
}

}  // namespace wavestep::vgpu
