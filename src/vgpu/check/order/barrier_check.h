#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "findings/client.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// Finds the waves of a workgroup at different barriers of the source. Hardware has only one, and
/// lets them all go on.
class BarrierCheck {
 public:
  explicit BarrierCheck(findings::Client& client) : client_(client) {}

  /// For a workgroup whose waves are all at barriers or have ended. False if it has found the bug.
  bool check(Workgroup& workgroup);

 private:
  /// The address of a barrier, then return addresses.
  using Stack = std::vector<uint64_t>;
  struct Mismatch {
    std::atomic<uint64_t>* count = nullptr;  ///< Null if they are one barrier in the source.
    Stack extra;                             ///< The one that is blamed.
  };

  bool compare(Workgroup& workgroup, unsigned one, unsigned other);
  Mismatch examine(Workgroup& workgroup, unsigned one, unsigned other);

  findings::Client& client_;
  std::mutex mutex_;
  std::map<std::pair<Stack, Stack>, Mismatch> known_;
};

}  // namespace wavestep::vgpu
