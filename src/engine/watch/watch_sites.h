#pragma once

#include <map>

#include "engine/watch/watchpoint.h"

namespace wavestep::engine {

/// What an instruction or a copy has done to one watchpoint's memory. If none of the flags is set,
/// only the value can tell whether anything happened.
struct Touch {
  int watchpoint = 0;
  LaneMask lanes = 0;
  bool reads = false;
  bool writes = false;
  bool reads_or_writes = false;  ///< A CPU's debug registers do not say which.
  bool is_certain = true;        ///< If not, only memory close by may have been touched.
  /// Another wave wrote at the same time, and may be the one that the watchpoint is waiting for.
  bool has_successor = false;
};

/// The memory at which the process traps, on the host and on the GPU alike.
class WatchSites {
 public:
  struct Wanted {
    int number = 0;
    const Watchpoint* watchpoint = nullptr;
    bool reads = false;
  };

  explicit WatchSites(Process& process) : process_(process) {}

  /// Makes these the only watchpoints. If that changes anything, gives for each what the host
  /// or the GPU cannot cover of it.
  std::map<int, std::string> set(const std::vector<Wanted>& wanted);
  /// Another program or process has taken the place of the one that had the watches.
  void forget();
  /// Changes whenever the watches do.
  uint64_t generation() const { return generation_; }

  /// One for each watchpoint.
  static std::vector<Touch> touches_in(std::span<const target::WatchedAccess> accesses);
  static std::vector<Touch> touches_in(std::span<const target::HostWatchHit> hits);
  static void merge(std::vector<Touch>& touches, const Touch& touch);

 private:
  Process& process_;
  std::vector<target::Watch> watches_;
  uint64_t generation_ = 0;
};

}  // namespace wavestep::engine
