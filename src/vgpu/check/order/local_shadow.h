#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "vgpu/check/order/line.h"
#include "vgpu/isa/observer.h"

namespace wavestep::vgpu {

/// The accesses to one workgroup's LDS since its last barrier.
///
/// Nearly all of them meet no other wave's, and the next barrier makes them moot. So they go to a
/// log, behind a filter that knows which wave has touched each word. Lines are made of the log only
/// when the filter has a doubt.
class LocalShadow {
 public:
  void reset(size_t size, unsigned waves);
  void forget();

  /// Logs the access and gives true, unless it has to be checked against the lines and added there.
  /// `wave` is within the workgroup.
  bool defer(const Access& access, const Stamp& stamp, unsigned wave);

  /// With all that the log had.
  Line& line_at(uint64_t address);
  /// Those that are inside the LDS.
  LaneMask valid_lanes(const Access& access) const;

 private:
  /// A wave's number from 1, or one of these.
  using Owner = uint8_t;
  static constexpr Owner kNobody = 0, kUpdaters = 0xfe, kSeveral = 0xff;

  struct Logged {
    Logged(const Access& access, LaneMask valid, const Stamp& made, Owner wave);

    std::array<uint16_t, kLanes> offsets;  ///< Only of the `lanes`.
    Stamp stamp;
    LaneMask lanes;
    uint8_t size;
    Owner owner;
    bool is_solid = false;
    AddressRange words;  ///< That it lies within.
  };

  template <class Visit>
  static void each_word(const Logged& access, Visit visit);
  bool meets_writer(const Logged& read) const;
  bool claim(const Logged& write);
  void mark_reads();
  void flush();

  size_t size_ = 0;
  bool has_one_wave_ = false;
  std::vector<Logged> log_;
  size_t marked_ = 0;  ///< The reads before this place in the log are in `readers_`.

  std::vector<Owner> writers_, readers_;  ///< For each word.
  AddressRange written_, read_;           ///< In words. Nothing is outside them.
  bool has_readers_ = false;

  std::unique_ptr<Line[]> lines_;
  bool has_records_ = false;
};

}  // namespace wavestep::vgpu
