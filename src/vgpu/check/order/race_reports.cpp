#include "vgpu/check/order/race_reports.h"

#include "support/format.h"

namespace wavestep::vgpu {
namespace {

using findings::Finding;

std::string_view noun_for(AccessKind kind) {
  if (is_read(kind)) return "read";
  return is_store(kind) ? "write" : "atomic update";
}

struct Relation {
  std::string_view other;
  std::string_view advice;
};

Relation relation_in(const Race& race, const Work& earlier, const Work& later) {
  if (race.lacks_fence) {
    return {"another block",
            "The blocks meet at an atomic, but without a __threadfence() the read may get an old "
            "value."};
  }
  if (&earlier != &later) {
    if (earlier.submission->call == later.submission->call) {
      return {"another node of the graph", "No path of edges leads from either node to the other."};
    }
    return {"another stream", "No event and no wait of the host's orders the two."};
  }
  const unsigned waves = later.grid.waves_per_workgroup();
  if (race.earlier.wave / waves == race.later.wave / waves) {
    return {"another wave", "No barrier lies between the two."};
  }
  return {"another block", "The blocks of a kernel run in any order."};
}

/// The one to blame is the kernel if the other is a copy, and else a plain write.
int guilt_of(const Stamp& access, const Work& work) {
  return (work.is_transfer ? 0 : 4) + (is_store(access.kind) ? 2 : is_read(access.kind) ? 0 : 1);
}

}  // namespace

findings::Receipt RaceReports::add(const Race& race) {
  const std::shared_ptr earlier = works_.find(race.earlier.work);
  const std::shared_ptr later = works_.find(race.later.work);
  if (!earlier || !later) return {};
  const auto place_of = [](const Stamp& access, const Work& work) {
    return work.is_transfer ? work.submission->site : access.site;
  };
  const Pair pair = std::minmax({place_of(race.earlier, *earlier), place_of(race.later, *later)});

  const std::lock_guard lock(mutex_);
  if (const auto known = counts_.find(pair); known != counts_.end()) return {known->second};
  if (race.address.space == AddressSpace::Global) {
    const std::pair page(pair, race.address.offset / kPageSize);
    if (excused_.contains(page)) return {};
    // The older of the two tells whether the memory has been freed and allocated again.
    const findings::Submission* user = earlier->submission.get();
    if (user != nullptr && later->submission->call < user->call) user = later->submission.get();
    if (!client_.order_facts().is_programs_memory(shadow_.host_address(race.address.offset),
                                                  user)) {
      excused_.insert(page);
      return {};
    }
  }
  const findings::Receipt receipt = client_.add(describe(race, *earlier, *later));
  counts_[pair] = receipt.count;
  return receipt;
}

std::optional<findings::Party> RaceReports::party_of(const Stamp& access, Address address) {
  const std::shared_ptr work = works_.find(access.work);
  if (!work) return std::nullopt;
  const unsigned waves = work->grid.waves_per_workgroup();
  findings::Party party = work->grid.launcher();
  if (!work->is_transfer) {
    party = work->grid.work_item(access.wave / waves, access.wave % waves,
                                 access.layout.lane_at(address.offset % kLineSize));
    const Site& site = sites_[access.site];
    party.pc = site.pc;
    party.return_addresses = site.return_addresses;
  }
  if (work->submission) {
    party.site = work->submission->site;
    party.call = work->submission->call;
  }
  party.address = address;
  party.writes = !is_read(access.kind);
  return party;
}

Finding RaceReports::describe(const Race& race, const Work& earlier, const Work& later) {
  const bool blames_later =
      race.lacks_fence || guilt_of(race.later, later) >= guilt_of(race.earlier, earlier);
  const Stamp& culprit = blames_later ? race.later : race.earlier;
  const Stamp& other = blames_later ? race.earlier : race.later;
  const uint64_t address = race.address.offset;
  const Relation relation = relation_in(race, earlier, later);
  const std::string_view others_noun = noun_for(other.kind);

  Finding finding{
      .kind = findings::Kind::Race,
      .what = strfmt("{} {} {} races with {} {} in {}", noun_for(culprit.kind),
                     is_store(culprit.kind) ? "to" : "of", Finding::kMemory,
                     others_noun.starts_with('a') ? "an" : "a", others_noun, relation.other),
      .culprit = party_of(culprit, race.address).value_or(findings::Party{}),
      .others = {party_of(other, race.address).value_or(findings::Party{})},
      .address = race.address,
      .notes = {std::string(relation.advice)},
      .wave = race.wave,
      .lane = race.later.layout.lane_at(address % kLineSize)};
  finding.others.front().deed =
      strfmt("the {}{} is", noun_for(culprit.kind) == others_noun ? "other " : "", others_noun);
  if (race.address.space == AddressSpace::Global) {
    finding.address->offset = shadow_.host_address(address);
  }
  return finding;
}

}  // namespace wavestep::vgpu
