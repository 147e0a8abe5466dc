#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "findings/client.h"
#include "vgpu/device/workgroup.h"
#include "vgpu/isa/observer.h"

namespace wavestep::vgpu {

/// The wave that is running, as its findings need it.
struct Suspect {
  const Workgroup* workgroup = nullptr;
  unsigned index = 0;
  /// The lanes that each of its findings has counted.
  std::vector<std::pair<const void*, LaneMask>> counted;

  const WaveState& state() const { return workgroup->waves[index].state; }
  findings::Party party(uint64_t pc, unsigned lane) const;
};

/// Hands each finding to the client once for each place, and counts the work-items that hit it.
class Reporter {
 public:
  /// Fills in what was done, and to which memory.
  using Describe = std::function<void(findings::Finding&)>;

  explicit Reporter(findings::Client& client) : client_(client), kinds_(client.kinds()) {}

  bool wants(findings::Kind kind) const { return kinds_.has(kind); }

  /// The lowest of the `lanes` is the culprit.
  Verdict report(findings::Kind kind, Suspect& wave, uint64_t pc, LaneMask lanes,
                 const Describe& describe);
  /// For a call of the host's. `part` tells apart the findings of one call.
  void report(findings::Kind kind, uint64_t site, uint64_t part, const Describe& describe);

 private:
  /// An instruction and a hash of its callers, or a call site and a part.
  using Place = std::tuple<findings::Kind, uint64_t, uint64_t>;

  /// It stops only the first time.
  findings::Receipt receipt_for(const Place& place, const Describe& describe);

  findings::Client& client_;
  const findings::Kinds kinds_;
  std::mutex mutex_;
  std::map<Place, std::atomic<uint64_t>*> counts_;
};

}  // namespace wavestep::vgpu
