// The part of RunControl that deals with watched accesses which a GPU reports after they were made.

#include <algorithm>

#include "engine/control/run_control.h"
#include "engine/inspect/accessor.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

struct Writers {
  size_t count = 0;
  size_t untested = 0;
};

bool may_write(const Touch& touch) { return touch.writes || touch.reads_or_writes; }

}  // namespace

// The waves may all have written before the first of them stopped, and only the outcome can be
// seen. It goes to the first wave that the watchpoint wants, and the report counts the others.
void RunControl::on_late_accesses(std::vector<target::WaveStop> stops) {
  std::ranges::partition(stops, [](const target::WaveStop& stop) {
    return std::ranges::any_of(stop.accesses, [](auto& it) { return it.is_certain && it.writes; });
  });
  std::map<int, Writers> writers;
  for (const target::WaveStop& stop : stops) {
    for (const Touch& touch : WatchSites::touches_in(stop.accesses)) {
      if (may_write(touch)) writers[touch.watchpoint].untested = ++writers[touch.watchpoint].count;
    }
  }

  for (const target::WaveStop& access : stops) {
    std::vector<Touch> touches = WatchSites::touches_in(access.accesses);
    for (Touch& touch : touches) {
      touch.has_successor = may_write(touch) && --writers[touch.watchpoint].untested != 0;
    }
    const std::optional<target::Wave> wave = process_.gpu().find_wave(access.wave);
    if (!wave) continue;
    const Thread thread = Thread::of_wave(*wave);
    PendingStop stop{
        {Stop::Reason::Breakpoint, thread, 0, parts_.breakpoints.test_access(&thread, touches)}};
    if (stop.hits.empty()) {
      carry_on(thread);
      continue;
    }

    const AccessPlace place(process_, thread, access.culprit.value_or(process_.pc(thread)));
    for (const BreakpointHit& hit : stop.hits) {
      const Touch& touch = *std::ranges::find(touches, hit.number, &Touch::watchpoint);
      std::string& text = hit.watch->accessor;
      text =
          place.describe(touch.is_certain ? hit.lanes : 0) + (access.culprit ? "" : " or before");
      text += doubt_about(hit, touches);
      if (const size_t count = writers[hit.number].count; may_write(touch) && count > 1) {
        text += strfmt(", together with {} other {}", count - 1, count == 2 ? "wave" : "waves");
      }
    }
    finish_access(stop);
    enqueue(std::move(stop));
  }
}

}  // namespace wavestep::engine
