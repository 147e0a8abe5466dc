#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vgpu/record/replay.h"
#include "vgpu/record/scribe.h"

namespace wavestep::vgpu::record {

enum class Heading { Backward, Forward };

/// The moments from `begin` to `end`.
struct Span {
  Tick begin = 0;
  Tick end = 0;
};

struct Footprint {
  Tick tick = 0;
  uint64_t pc = 0;
  LaneMask exec = 0;
  unsigned depth = 0;
};

/// Something that is about to happen at `tick`: a wave's instruction, a copy, or else a store of
/// the host's. The pointers last until the next call.
struct Sighting {
  Tick tick = 0;
  std::vector<WatchHit> hits;
  std::optional<WaveHandle> wave;
  const PastCopy* copy = nullptr;
};

/// Answers questions about a history, for a debugger that has a `Device::Access`. Nothing may run
/// while it shows the past. Watches are as `Dispatcher::set_watches` takes them.
class Past {
 public:
  explicit Past(Scribe& scribe);

  /// Call when history has been dropped while the device stood still.
  void history_changed();

  Tick present();
  Tick now() { return now_ ? *now_ : present(); }
  bool is_shown() const { return now_.has_value(); }
  /// Throws unless the moment is kept.
  void go_to(Tick tick);
  /// The device at `now`.
  Replay& view();
  /// That of the view, which must not be set going for this.
  Machine& machine() { return view_.machine(); }

  /// A batch of the wave's instructions, before `from` or from then on, the nearest first.
  std::vector<Footprint> trail(uint64_t wave, Tick from, Heading heading);
  /// Leaves out the runtime's waves.
  std::optional<Sighting> nearest_instruction(Tick from, Heading heading);

  /// The nearest epoch that may have something of the quarry, or step into an epoch that has.
  std::optional<Span> span_to_search(Tick from, Heading heading, const Quarry& quarry);
  /// Takes the view forward, to the next sighting or else to `until`.
  std::optional<Sighting> go_to_sighting(Tick until, const Quarry& quarry);
  /// In a span to search. It leaves the view alone.
  std::optional<Sighting> last_sighting(Span span, const Quarry& quarry);
  /// The moment before a page of the range was first seen, if the range was not all zeros then.
  std::optional<Tick> first_seen_written(AddressRange range, Tick before);

 private:
  /// Calls `visit` for the epochs from that of `from` on until it gives true, or the wave's
  /// dispatch is behind.
  template <class Visit>
  void each_epoch(Tick from, Heading heading, std::optional<uint64_t> wave, Visit visit);
  bool may_have(const Epoch& epoch, const Quarry& quarry) const;
  /// In the step that leads into the epoch.
  std::optional<Sighting> sighting_before(const Epoch& epoch, const Quarry& quarry) const;
  /// The first at `from` or later.
  std::optional<Sighting> sighting_of_input(Epoch& epoch, Tick from, const Quarry& quarry);

  Scribe& scribe_;
  History& history_;
  Replay view_;
  Replay scout_;  ///< For looking elsewhere. It has no breakpoints.
  Tick present_ = 0;
  std::optional<Tick> now_;
  std::optional<Tick> outsider_seen_at_;  ///< Since the last `go_to`.
};

}  // namespace wavestep::vgpu::record
