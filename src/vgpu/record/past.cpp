#include "vgpu/record/past.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "support/error.h"

namespace wavestep::vgpu::record {
namespace {

constexpr uint64_t kLongestTrail = 16384;

AddressRange overlap(AddressRange one, AddressRange other) {
  return {std::max(one.begin, other.begin), std::min(one.end, other.end)};
}

auto global_watches(const Quarry& quarry) {
  return std::views::filter(quarry.watches,
                            [](const Watch& watch) { return watch.space == AddressSpace::Global; });
}

/// Where an epoch runs the waves that `is_wanted(participant, wave)`, as far as that is in
/// `within`.
template <class Predicate>
std::vector<Span> runs_in(const Epoch& epoch, Span within, Predicate is_wanted) {
  std::vector<Span> runs;
  Tick tick = epoch.begin;
  for (const Slice& slice : epoch.slices) {
    const Span run{std::max(tick, within.begin), std::min(tick + slice.length, within.end)};
    tick += slice.length;
    if (run.begin < run.end && is_wanted(slice.participant, slice.wave)) runs.push_back(run);
  }
  return runs;
}

Span all_that_lies(Heading heading, Tick from) {
  return heading == Heading::Backward ? Span{0, from} : Span{from, UINT64_MAX};
}

/// Keeps the nearest instructions.
void shorten(std::vector<Span>& runs, Heading heading) {
  if (heading == Heading::Backward) std::ranges::reverse(runs);
  uint64_t left = kLongestTrail;
  for (Span& run : runs) {
    const uint64_t length = std::min(run.end - run.begin, left);
    left -= length;
    run = heading == Heading::Backward ? Span{run.end - length, run.end}
                                       : Span{run.begin, run.begin + length};
  }
  std::erase_if(runs, [](Span run) { return run.begin == run.end; });
  if (heading == Heading::Backward) std::ranges::reverse(runs);
}

bool has_host_changed(const PageUse& use, EpochNumber epoch, AddressRange range) {
  range = overlap(range, AddressRange{0, kPageSize} + use.address);
  if (range.empty()) return false;
  const std::span<const Version> versions = use.region->find(use.address)->versions();
  const size_t offset = range.begin - use.address;
  const auto found = std::ranges::equal_range(versions, epoch, {}, &Version::epoch);
  return std::ranges::any_of(found, [&](const Version& version) {
    return version.author == Version::Author::Host &&
           std::memcmp(version.bytes() + offset, (&version)[-1].bytes() + offset, range.size()) !=
               0;
  });
}

}  // namespace

Past::Past(Scribe& scribe)
    : scribe_(scribe),
      history_(scribe.history()),
      view_(history_, scribe.machine()),
      scout_(history_, scribe.machine()) {}

void Past::history_changed() {
  view_.unload();
  scout_.unload();
}

Tick Past::present() {
  if (now_) return present_;
  const Tick present = scribe_.seal();
  if (std::exchange(present_, present) != present) history_changed();
  return present;
}

void Past::go_to(Tick tick) {
  const Tick last = present(), first = history_.oldest().begin;
  if (tick < first || tick > last) {
    fail("Moment {} is not in the recording, which has those from {} to {}.", tick, first, last);
  }
  if (tick != last) view_.go_to(tick);
  view_.forget_halts();
  outsider_seen_at_.reset();
  now_ = tick != last ? std::optional(tick) : std::nullopt;
}

Replay& Past::view() {
  view_.go_to(now());
  return view_;
}

template <class Visit>
void Past::each_epoch(Tick from, Heading heading, std::optional<uint64_t> wave, Visit visit) {
  const Tick last = present();
  EpochNumber lowest = history_.oldest().number, highest = history_.epoch_at(last).number;
  if (wave) {
    const PastDispatch* const dispatch = history_.dispatch_of(*wave);
    if (dispatch == nullptr) return;
    lowest = std::max(lowest, dispatch->first_epoch);
    highest = std::min(highest, dispatch->last_epoch);
  }
  const EpochNumber start = history_.epoch_at(std::min(from, last)).number;
  if (heading == Heading::Forward) {
    for (EpochNumber number = std::max(start, lowest); number <= highest; ++number) {
      if (visit(history_.epoch(number))) return;
    }
  } else {
    for (EpochNumber number = std::min(start, highest); number >= lowest; --number) {
      if (visit(history_.epoch(number))) return;
    }
  }
}

std::vector<Footprint> Past::trail(uint64_t wave, Tick from, Heading heading) {
  std::vector<Span> runs;
  each_epoch(from, heading, wave, [&](const Epoch& epoch) {
    const std::optional<uint32_t> own = epoch.participant_with(wave);
    if (!own) return false;
    const Participant& workgroup = epoch.participants[*own];
    runs = runs_in(epoch, all_that_lies(heading, from), [&](uint32_t participant, unsigned index) {
      return participant == *own && workgroup.id + index == wave;
    });
    return !runs.empty() || (heading == Heading::Backward && workgroup.is_new);
  });
  shorten(runs, heading);

  std::vector<Footprint> trail;
  for (const Span run : runs) {
    for (Tick tick = run.begin; tick != run.end; ++tick) {
      scout_.go_to(tick);
      const WaveState& state = scout_.next_to_run().wave().state;
      trail.push_back({tick, state.pc, state.exec(), static_cast<unsigned>(state.calls.size())});
    }
  }
  if (heading == Heading::Backward) std::ranges::reverse(trail);
  return trail;
}

std::optional<Sighting> Past::nearest_instruction(Tick from, Heading heading) {
  std::vector<Span> runs;
  each_epoch(from, heading, std::nullopt, [&](const Epoch& epoch) {
    runs = runs_in(epoch, all_that_lies(heading, from), [&](uint32_t participant, unsigned) {
      return !epoch.participants[participant].dispatch->shape.belongs_to_runtime;
    });
    return !runs.empty();
  });
  if (runs.empty()) return std::nullopt;
  scout_.go_to(heading == Heading::Backward ? runs.back().end - 1 : runs.front().begin);
  return Sighting{.tick = scout_.now(), .wave = scout_.next_to_run()};
}

bool Past::may_have(const Epoch& epoch, const Quarry& quarry) const {
  if (quarry.only_wave && !epoch.participant_with(*quarry.only_wave)) return false;
  const auto is_users = [](const Seat& seat) { return !seat.dispatch->shape.belongs_to_runtime; };
  const bool is_about_code = quarry.has_breakpoints || quarry.lookout != nullptr;
  if (is_about_code && std::ranges::any_of(epoch.participants, is_users)) return true;
  return std::ranges::any_of(quarry.watches, [&](const Watch& watch) {
    if (watch.space != AddressSpace::Global) return epoch.participant_with(watch.owner).has_value();
    return std::ranges::any_of(epoch.touches, [&](const PageUse& use) {
      return (use.is_written || watch.reads) &&
             !overlap(watch.range, AddressRange{0, kPageSize} + use.address).empty();
    });
  });
}

std::optional<Sighting> Past::sighting_before(const Epoch& epoch, const Quarry& quarry) const {
  if (quarry.only_wave || epoch.number == history_.oldest().number) return std::nullopt;
  Sighting sighting{epoch.begin - 1};
  TransferHits hits;
  for (const Watch& watch : global_watches(quarry)) {
    for (const PastCopy& copy : epoch.copies) {
      const auto covers = [&](const PastCopy::Side& side) {
        const AddressRange range{0, copy.size};
        return !overlap(watch.range, range + side.address).empty() ||
               !overlap(watch.range, range + side.host_address).empty();
      };
      const WatchHit hit{.id = watch.id,
                         .read = watch.reads && copy.from && covers(*copy.from),
                         .written = watch.writes && covers(copy.to)};
      if (!hit.read && !hit.written) continue;
      hits.add(hit);
      sighting.copy = &copy;
    }
    if (watch.writes && std::ranges::any_of(epoch.host_stores, [&](const PageUse& use) {
          return has_host_changed(use, epoch.number, watch.range);
        })) {
      hits.add({.id = watch.id, .written = true});
    }
  }
  sighting.hits = hits.take();
  return !sighting.hits.empty() ? std::optional(std::move(sighting)) : std::nullopt;
}

std::optional<Sighting> Past::sighting_of_input(Epoch& epoch, Tick from, const Quarry& quarry) {
  if (quarry.only_wave) return std::nullopt;
  std::optional<Tick> tick;
  TransferHits hits;
  for (const Input& input : epoch.inputs) {
    for (const Watch& watch : global_watches(quarry)) {
      const AddressRange range = AddressRange{0, input.bytes.size()} + input.address;
      if (!watch.writes || overlap(watch.range, range).empty()) continue;
      if (!input.is_dated) scout_.date_inputs(epoch);
      if (input.tick < from || input.tick == epoch.end || (tick && *tick != input.tick)) continue;
      tick = input.tick;
      hits.add({.id = watch.id, .written = true});
    }
  }
  return tick ? std::optional(Sighting{*tick, hits.take()}) : std::nullopt;
}

std::optional<Span> Past::span_to_search(Tick from, Heading heading, const Quarry& quarry) {
  if (from == present() && !now_) {
    for (const Watch& watch : global_watches(quarry)) scribe_.look_for_host_stores(watch.range);
  }
  const bool is_backward = heading == Heading::Backward;
  std::optional<Span> found;
  const auto take = [&](Span span, const auto& may_matter) {
    const Span side = all_that_lies(heading, from);
    span = {std::max(span.begin, side.begin), std::min(span.end, side.end)};
    if (span.begin < span.end && may_matter()) found = span;
    return found.has_value();
  };
  each_epoch(from, heading, quarry.only_wave, [&](const Epoch& epoch) {
    const auto take_step_into = [&] {
      return take({epoch.begin - 1, epoch.begin},
                  [&] { return sighting_before(epoch, quarry).has_value(); });
    };
    return (!is_backward && take_step_into()) ||
           take({epoch.begin, epoch.end}, [&] { return may_have(epoch, quarry); }) ||
           (is_backward && take_step_into());
  });
  return found;
}

std::optional<Sighting> Past::go_to_sighting(Tick until, const Quarry& quarry) {
  const WatchSet watches(quarry.watches);
  for (Tick tick = now(); tick < until; tick = now()) {
    Epoch& epoch = history_.epoch_at(tick);
    const Tick unseen = outsider_seen_at_ == tick ? tick + 1 : tick;
    std::optional<Sighting> outsider;
    if (tick != epoch.end) {
      outsider = sighting_of_input(epoch, unseen, quarry);
    } else if (unseen == tick) {
      outsider = sighting_before(history_.epoch(epoch.number + 1), quarry);
    }
    if (outsider && outsider->tick == tick) {
      outsider_seen_at_ = tick;
      return outsider;
    }
    if (tick == epoch.end) {
      go_to(tick + 1);
      continue;
    }
    std::optional<Replay::Halt> halt =
        view().run(std::min(until, outsider ? outsider->tick : epoch.end), quarry,
                   quarry.watches.empty() ? nullptr : &watches);
    now_ = view_.now();
    if (halt) return Sighting{*now_, std::move(halt->hits), halt->wave};
  }
  return std::nullopt;
}

std::optional<Sighting> Past::last_sighting(Span span, const Quarry& quarry) {
  Epoch& epoch = history_.epoch_at(span.end);
  if (span.end == epoch.begin) return sighting_before(epoch, quarry);
  std::optional<Sighting> last;
  for (auto input = sighting_of_input(epoch, 0, quarry); input && input->tick < span.end;
       input = sighting_of_input(epoch, last->tick + 1, quarry)) {
    last = input;
  }
  const WatchSet watches(quarry.watches);
  scout_.go_to(last ? last->tick : span.begin);
  scout_.forget_halts();
  while (std::optional<Replay::Halt> halt = scout_.run(span.end, quarry, &watches)) {
    last = {scout_.now(), std::move(halt->hits), halt->wave};
  }
  if (last && last->wave) {
    scout_.go_to(last->tick);
    last->wave = scout_.next_to_run();
  }
  return last;
}

std::optional<Tick> Past::first_seen_written(AddressRange range, Tick before) {
  const Epoch& epoch = history_.epoch_at(std::min(before, present()));
  std::optional<Tick> tick;
  each_part(range.begin, range.size(), [&](uint64_t address, size_t, size_t count) {
    Region* const region = history_.region_at(address, epoch.number);
    const Page* const page = region != nullptr ? region->find(address) : nullptr;
    std::array<std::byte, kPageSize> real{};
    const std::byte* bytes = real.data();
    EpochNumber seen_in = epoch.number;
    if (page != nullptr) {
      bytes = page->versions().front().bytes() + address % kPageSize;
      seen_in = std::clamp(page->versions().front().epoch, history_.oldest().number, seen_in);
    } else if (region == nullptr || region->gone_in == kNever) {
      scribe_.machine().memory.read(address, std::span(real).first(count));
    }
    if (std::memcmp(bytes, kZeroPage.data(), count) == 0) return true;
    tick = std::max(history_.epoch(seen_in).begin - 1, history_.oldest().begin);
    return false;
  });
  return tick;
}

}  // namespace wavestep::vgpu::record
