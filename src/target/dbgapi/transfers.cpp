#include "target/dbgapi/transfers.h"

#include <algorithm>

namespace wavestep::target::dbgapi {

bool Transfers::note(const WaveStop& hit) {
  const std::optional<Wave> wave = inventory_.find_wave(hit.wave);
  if (!wave) return false;
  const auto [entry, is_new] = transfers_.try_emplace(wave->dispatch);
  TransferStop& stop = entry->second.stop;
  if (is_new) {
    stop = {.queue = wave->queue,
            .dispatch = inventory_.find_dispatch(wave->dispatch),
            .address = watches_.address_of(hit.accesses.front().watch)};
    entry->second.straggler = hit.wave;
  }
  for (const WatchedAccess& access : hit.accesses) {
    auto known = std::ranges::find(stop.accesses, access.watch, &WatchedAccess::watch);
    if (known == stop.accesses.end()) {
      known = stop.accesses.insert(known, {.watch = access.watch, .is_certain = false});
    }
    // What is known of it outweighs what is suspected.
    if (access.is_certain && !known->is_certain) *known = {.watch = access.watch};
    if (access.is_certain != known->is_certain) continue;
    known->reads |= access.reads;
    known->writes |= access.writes;
  }
  return is_new;
}

void Transfers::straggler_arrived(WaveId wave) {
  for (auto& [dispatch, transfer] : transfers_) {
    if (transfer.straggler == wave) transfer.stage = Transfer::Stage::Arrived;
  }
}

bool Transfers::awaits_waves() const {
  return std::ranges::any_of(transfers_, [](const auto& entry) {
    return entry.second.stage == Transfer::Stage::Arrived ||
           entry.second.stage == Transfer::Stage::Alone;
  });
}

std::vector<TransferStop> Transfers::take_due(std::span<const WaveId> waves) {
  using enum Transfer::Stage;
  std::vector<TransferStop> due;
  for (auto& [dispatch, transfer] : transfers_) {
    if (transfer.stage != Arrived && transfer.stage != Alone) continue;
    const bool has_company = std::ranges::any_of(waves, [&](WaveId id) {
      const std::optional<Wave> wave = inventory_.find_wave(id);
      return id != transfer.straggler && wave && wave->dispatch == transfer.stop.dispatch->id;
    });
    // It has to be found alone twice, since more workgroups may have been about to start.
    transfer.stage = has_company ? Arrived : transfer.stage == Arrived ? Alone : Told;
    if (transfer.stage == Told) due.push_back(transfer.stop);
  }
  return due;
}

std::optional<WaveId> Transfers::finish(QueueId queue) {
  const auto found = std::ranges::find_if(transfers_, [&](const auto& entry) {
    return entry.second.stop.queue == queue && entry.second.stage == Transfer::Stage::Told;
  });
  if (found == transfers_.end()) return std::nullopt;
  return transfers_.extract(found).mapped().straggler;
}

}  // namespace wavestep::target::dbgapi
