#pragma once

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "findings/client.h"
#include "vgpu/check/order/global_shadow.h"
#include "vgpu/check/order/sites.h"
#include "vgpu/check/order/works.h"

namespace wavestep::vgpu {

/// Two accesses to one byte, at least one of them a write, that nothing orders.
struct Race {
  Stamp earlier, later;
  Address address;
  /// An atomic lies between them, but no fence that would let the later one see the data.
  bool lacks_fence = false;
  uint64_t wave = 0;  ///< The id of the later one's, if it can stop.
};

/// Turns races into findings, one for each pair of sites.
class RaceReports {
 public:
  RaceReports(findings::Client& client, Sites& sites, Works& works, GlobalShadow& shadow)
      : client_(client), sites_(sites), works_(works), shadow_(shadow) {}

  /// The receipt has no count if the memory is not the program's.
  findings::Receipt add(const Race& race);

  /// Who touched the byte at `address`. Nothing if its dispatch is forgotten.
  std::optional<findings::Party> party_of(const Stamp& access, Address address);

 private:
  /// A site's number, or for a transfer the host's call site.
  using Pair = std::pair<uint64_t, uint64_t>;

  findings::Finding describe(const Race& race, const Work& earlier, const Work& later);

  findings::Client& client_;
  Sites& sites_;
  Works& works_;
  GlobalShadow& shadow_;
  std::mutex mutex_;
  std::map<Pair, std::atomic<uint64_t>*> counts_;
  /// Pages in which a pair has met in memory that is not the program's.
  std::set<std::pair<Pair, uint64_t>> excused_;
};

}  // namespace wavestep::vgpu
