#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "target/dbgapi/watches.h"

namespace wavestep::target::dbgapi {

/// Makes one `TransferStop` of all the watch hits in a kernel that the runtime copies or fills
/// with.
///
/// That stop is due when the data has moved and before the host is told, a moment for which the GPU
/// has no event. So the first wave to hit becomes the *straggler*: it is kept short of its last
/// instruction until the others have ended.
class Transfers {
 public:
  Transfers(Inventory& inventory, const Watches& watches)
      : inventory_(inventory), watches_(watches) {}

  /// Gives whether the wave is to be the straggler.
  bool note(const WaveStop& hit);
  void straggler_arrived(WaveId wave);
  bool awaits_waves() const;
  /// Given all the waves that there are.
  std::vector<TransferStop> take_due(std::span<const WaveId> waves);
  /// Forgets the queue's transfer that was due, and gives its straggler.
  std::optional<WaveId> finish(QueueId queue);

 private:
  struct Transfer {
    enum class Stage { Moving, Arrived, Alone, Told };

    TransferStop stop;
    WaveId straggler{};
    Stage stage = Stage::Moving;
  };

  Inventory& inventory_;
  const Watches& watches_;
  std::map<DispatchId, Transfer> transfers_;
};

}  // namespace wavestep::target::dbgapi
