#pragma once

#include <functional>
#include <map>
#include <set>

#include "engine/process/process.h"
#include "target/hit_filter.h"

namespace wavestep::engine {

/// The addresses at which the process traps. One site can serve a user's breakpoint and a hook of
/// the debugger's own at once.
class Sites {
 public:
  struct Site {
    uint64_t address = 0;
    bool on_gpu = false;

    auto operator<=>(const Site&) const = default;
  };

  explicit Sites(Process& process) : process_(process) {}

  /// Makes these the only sites of user breakpoints. Gives those that could not be planted. Where
  /// the back end can, it spares the engine the waves that none of a site's filters wants.
  std::vector<Site> set_user_sites(const std::set<Site>& wanted,
                                   target::HitFilters::BySite filters);

  void add_hook(uint64_t address, std::function<void()> action);
  /// Runs the hooks at a host address, if there are any, in a private stop.
  void run_hooks(uint64_t address);

  /// The host has unmapped this range, and with it the traps.
  void forget(AddressRange range);

 private:
  Process& process_;
  std::set<Site> user_;
  std::multimap<uint64_t, std::function<void()>> hooks_;
};

}  // namespace wavestep::engine
