#include "vgpu/check/order/hangs.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "findings/order_facts.h"
#include "support/format.h"

namespace wavestep::vgpu {
namespace {

using findings::Finding;

constexpr unsigned kConfirmations = 4;
/// Far longer than a sleeping host thread takes to notice a signal.
constexpr std::chrono::milliseconds kBetweenLooks{40};
constexpr size_t kMostPlaces = 8;

/// The lowest is the best guess at the cause.
auto blame_of(const Waiter& waiter) {
  return std::tuple(!waiter.spins, waiter.is_at_barrier, !waiter.awaits_own_lane, ~waiter.rank,
                    waiter.wave);
}

std::string describe_wait(const Waiter& culprit) {
  if (culprit.awaits_own_lane) {
    return strfmt("lanes wait for a lock in {} that another lane of their wave holds",
                  Finding::kMemory);
  }
  if (culprit.address) {
    return strfmt("waits for a change of {} that nothing is left to make", Finding::kMemory);
  }
  return culprit.is_at_barrier ? "waits at a barrier of the grid that other waves never reach"
                               : "loops for ever";
}

findings::Party with_deed(findings::Party party, std::string deed) {
  party.deed = std::move(deed);
  return party;
}

void add_other_waiters(std::span<const Waiter> others, const Waiter& culprit, Finding& finding) {
  std::map<std::pair<uint64_t, std::vector<uint64_t>>, size_t> counts;
  for (const Waiter& waiter : others) ++counts[{waiter.party.pc, waiter.party.return_addresses}];
  for (const Waiter& waiter : others) {
    const size_t count = std::exchange(counts[{waiter.party.pc, waiter.party.return_addresses}], 0);
    if (count == 0 || finding.others.size() >= kMostPlaces) continue;
    std::string what = waiter.is_at_barrier ? " at the barrier" : "";
    if (waiter.address) {
      what = waiter.address == culprit.address
                 ? " for the same"
                 : strfmt(" for {}, which holds {},", to_string(*waiter.address), waiter.value);
    }
    finding.others.push_back(with_deed(
        waiter.party,
        (count == 1 ? "another wave waits" : strfmt("{} more waves wait", count)) + what));
    if (waiter.address != culprit.address && waiter.last_writer) {
      finding.others.push_back(with_deed(*waiter.last_writer, "that was last written"));
    }
  }
}

Finding describe(std::span<const Waiter> waiters) {
  const Waiter& culprit = waiters.front();
  Finding finding{.kind = findings::Kind::Hang,
                  .what = describe_wait(culprit),
                  .culprit = culprit.party,
                  .address = culprit.address,
                  .wave = culprit.wave,
                  .lane = culprit.lane,
                  .is_fatal = true};
  if (culprit.last_writer) {
    finding.others.push_back(with_deed(*culprit.last_writer, "last written"));
  }
  add_other_waiters(waiters.subspan(1), culprit, finding);
  if (culprit.address) {
    const bool is_local = culprit.address->space == AddressSpace::Local;
    finding.notes.push_back(strfmt("The value is {}{}.", culprit.value,
                                   culprit.last_writer ? ""
                                   : is_local
                                       ? ", and no wave has written it since the last barrier"
                                       : ", and no kernel is known to have written it"));
  }
  if (culprit.awaits_own_lane) {
    finding.notes.emplace_back(
        "The lanes of a wave run together, so the holder cannot go on until the others have left "
        "the loop. Release the lock inside the loop, or let one lane take it for all.");
  }
  return finding;
}

}  // namespace

void Hangs::declare(uint64_t epoch, std::vector<Waiter> waiters) {
  const std::lock_guard lock(mutex_);
  if (epoch != this->epoch()) return;
  if (std::exchange(declared_epoch_, epoch) != epoch) {
    declared_workgroups_ = 0;
    waiters_.clear();
  }
  std::ranges::move(waiters, std::back_inserter(waiters_));
  if (++declared_workgroups_ == began_ - ended_) close_epoch();
}

void Hangs::close_epoch() {
  if (declared_epoch_ != quiet_epoch_) confirmations_ = 0;
  const auto time = std::chrono::steady_clock::now();
  if (time >= next_look_ && confirmations_ < kConfirmations) {
    next_look_ = time + kBetweenLooks;
    confirmations_ = client_.order_facts().host_is_blocked() ? confirmations_ + 1 : 0;
    if (confirmations_ == kConfirmations && epoch() == declared_epoch_) {
      found_ = std::move(waiters_);
      std::ranges::sort(found_, {}, blame_of);
      culprit_ = found_.front().wave;
    }
  }
  note_news();
  quiet_epoch_ = declared_epoch_ + 1;
}

bool Hangs::report() {
  const std::lock_guard lock(mutex_);
  culprit_ = 0;
  const findings::Receipt receipt = client_.add(describe(found_));
  for (const Waiter& waiter : found_) {
    if (waiter.party.pc == found_.front().party.pc) *receipt.count += waiter.work_items;
  }
  return receipt.stops;
}

}  // namespace wavestep::vgpu
