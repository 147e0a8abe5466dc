#include "vgpu/check/memory/reporter.h"

#include <algorithm>

#include "vgpu/check/party.h"

namespace wavestep::vgpu {

using findings::Finding;

findings::Party Suspect::party(uint64_t pc, unsigned lane) const {
  return party_of(*workgroup, index, lane, pc);
}

findings::Receipt Reporter::receipt_for(const Place& place, const Describe& describe) {
  const std::lock_guard lock(mutex_);
  if (const auto known = counts_.find(place); known != counts_.end()) return {known->second};
  Finding finding{.kind = std::get<findings::Kind>(place)};
  describe(finding);
  const findings::Receipt receipt = client_.add(finding);
  counts_.emplace(place, receipt.count);
  return receipt;
}

Verdict Reporter::report(findings::Kind kind, Suspect& wave, uint64_t pc, LaneMask lanes,
                         const Describe& describe) {
  // What the runtime's kernels do wrong is found in the call that asked for it.
  if (lanes == 0 || !kinds_.has(kind) || wave.workgroup->dispatch->belongs_to_runtime ||
      wave.state().exec() == 0) {
    return Verdict::GoOn;
  }
  uint64_t callers = 0;
  for (const Call& call : wave.state().calls)
    callers = callers * 0x9e37'79b9'7f4a'7c15 + call.return_address;

  const findings::Receipt receipt = receipt_for({kind, pc, callers}, [&](Finding& finding) {
    finding.lane = std::countr_zero(lanes);
    finding.wave = wave.workgroup->wave_id(wave.index);
    finding.culprit = wave.party(pc, finding.lane);
    describe(finding);
  });
  auto counted =
      std::ranges::find(wave.counted, receipt.count, [](auto& its) { return its.first; });
  if (counted == wave.counted.end()) counted = wave.counted.emplace(counted, receipt.count, 0);
  *receipt.count += std::popcount(lanes & ~counted->second);
  counted->second |= lanes;
  return receipt.stops ? Verdict::Stop : Verdict::GoOn;
}

void Reporter::report(findings::Kind kind, uint64_t site, uint64_t part, const Describe& describe) {
  if (!kinds_.has(kind)) return;
  ++*receipt_for({kind, site, part}, [&](Finding& finding) {
       finding.culprit.site = site;
       finding.is_in_call = true;
       describe(finding);
     }).count;
}

}  // namespace wavestep::vgpu
