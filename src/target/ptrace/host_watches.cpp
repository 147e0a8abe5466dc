#include "target/ptrace/host_watches.h"

#include "support/format.h"

namespace wavestep::target {
namespace {

using Access = HostWatchHit::Access;

constexpr uint64_t kUserSpaceEnd = (uint64_t{1} << 47) - kPageSize;
constexpr uint64_t kWidestAccess = 64;

HostWatchGap gap_in(const HostWatch& watch, std::string_view reason) {
  return {watch.id, strfmt("The host's {} these {} bytes are not watched: {}.",
                           watch.reads ? "accesses to" : "stores to", watch.range.size(), reason)};
}

}  // namespace

std::vector<HostWatchGap> HostWatches::set(std::span<const HostWatch> watches,
                                           TracedThreads& threads, ProcessMemory& memory,
                                           bool may_tag_pages) {
  std::vector<HostWatchGap> gaps;
  watches_.clear();
  for (const HostWatch& watch : watches) {
    if (watch.range.end > kUserSpaceEnd || watch.range.end < watch.range.begin) {
      gaps.push_back(gap_in(watch, "they lie outside the addresses of a process"));
    } else if (!watch.range.empty()) {
      watches_.push_back(watch);
    }
  }

  const auto load_all = [&] {
    const auto is_loaded = [&](const auto& entry) { return registers_.load(entry.first); };
    return std::ranges::count_if(threads, is_loaded) == std::ssize(threads);
  };
  const bool were_in_use = !registers_.empty();
  std::vector<HostWatch> rest = registers_.assign(watches_);
  if ((were_in_use || !registers_.empty()) && !load_all()) {
    registers_ = {};
    load_all();
    rest = watches_;
  }
  std::ranges::sort(watches_, {}, &HostWatch::range);

  std::vector<GuardedRange> ranges;
  ranges.reserve(rest.size());
  for (const HostWatch& watch : rest) {
    ranges.push_back({watch.range, watch.reads ? Guard::Accesses : Guard::Writes});
  }
  if (may_tag_pages) pages_.track(ranges);
  for (auto& [id, thread] : threads) {
    if (pages_.is_stale()) pages_.prepare(thread, memory);
  }
  if (may_tag_pages && pages_.is_whole()) return gaps;

  pages_.track({});
  const std::string reason =
      strfmt("the CPU's debug registers cannot hold them, and {}",
             may_tag_pages ? "memory protection keys are missing or used by the program"
                           : "a child of vfork only borrows its memory");
  for (const HostWatch& watch : rest) gaps.push_back(gap_in(watch, reason));
  return gaps;
}

bool HostWatches::let_through(TracedThread& thread, ProcessMemory& memory, const siginfo_t& fault,
                              std::vector<HostWatchHit>& hits) {
  // A fault tells only where an access begins. Whether it reaches a watch just above that is asked
  // of the debug registers, which are borrowed for the one instruction.
  const auto address = reinterpret_cast<uint64_t>(fault.si_addr);
  std::vector<HostWatch> edges;
  for (HostWatch watch : watches_) {
    watch.range.end = watch.range.begin + 1;
    if (address < watch.range.begin && watch.range.end <= address + kWidestAccess) {
      edges.push_back(watch);
    }
  }
  DebugRegisters probes = registers_;
  const std::vector<HostWatch> unasked = probes.lend(edges);
  if (!edges.empty()) probes.load(thread.id);

  const PageTracker::Passage passage = pages_.let_through(thread, memory, fault);
  hits = probes.take_hits(thread.id);
  if (!edges.empty()) registers_.load(thread.id);
  add_hits(passage.touches, hits);
  if (std::ranges::any_of(passage.touches, &Touch::is_write)) {
    for (const HostWatch& watch : unasked) add_hit(hits, {watch.id, Access::PossibleWrite});
  }
  return passage.is_complete;
}

std::vector<HostWatchHit> HostWatches::leave_system_call(TracedThread& thread,
                                                         const ProcessMemory& memory) {
  std::vector<HostWatchHit> hits;
  add_hits(pages_.leave_system_call(thread, memory), hits);
  return hits;
}

void HostWatches::add_hits(std::span<const Touch> touches, std::vector<HostWatchHit>& hits) const {
  for (const auto& [range, is_write] : touches) {
    for (const HostWatch& watch : watches_) {
      if ((is_write || watch.reads) && overlap(watch.range, range)) {
        add_hit(hits, {watch.id, is_write ? Access::Write : Access::Read});
      }
    }
  }
}

}  // namespace wavestep::target
