#include "vgpu/record/history.h"

#include <algorithm>

namespace wavestep::vgpu::record {
namespace {

size_t memory_of(const PastDispatch& dispatch) {
  constexpr size_t kContainers = 1024;
  return sizeof dispatch + kContainers + dispatch.shape.launch.waves_per_workgroup() * sizeof(Row);
}

}  // namespace

PastDispatch::PastDispatch(const RunningDispatch& live)
    : shape{.id = live.id,
            .queue = live.queue,
            .ring = live.ring,
            .gpu = live.gpu,
            .launch = live.launch,
            .first_wave = live.first_wave,
            .belongs_to_runtime = live.belongs_to_runtime,
            .private_memory = live.private_memory} {}

PastDispatch* Epoch::dispatch_of(uint64_t wave) const {
  const auto found = std::ranges::find_if(
      dispatches, [&](const PastDispatch* dispatch) { return dispatch->has_wave(wave); });
  return found != dispatches.end() ? *found : nullptr;
}

std::optional<uint32_t> Epoch::participant_with(uint64_t wave) const {
  const PastDispatch* const dispatch = dispatch_of(wave);
  if (dispatch == nullptr) return std::nullopt;
  const auto found = std::ranges::find(participants, dispatch->shape.workgroup_of(wave), &Seat::id);
  if (found == participants.end()) return std::nullopt;
  return found - participants.begin();
}

Epoch& History::epoch_at(Tick tick) {
  return *std::ranges::lower_bound(epochs_, tick, {}, &Epoch::end);
}

Epoch& History::begin_epoch() {
  Epoch next{.number = 1, .begin = 1, .dispatches = running_};
  if (!epochs_.empty()) {
    Epoch& last = current();
    for (const PageUse& use : last.touches) {
      if (use.is_written) memory_ -= use.region->find(use.address)->share_if_unchanged();
    }
    last.participants.shrink_to_fit();
    last.slices.shrink_to_fit();
    last.inputs.shrink_to_fit();
    last.clocks.shrink_to_fit();
    last.touches.shrink_to_fit();
    next.number = last.number + 1;
    next.begin = last.end + 1;
    next.slices.reserve(last.slices.size());
    next.residents = last.residents;
    next.code_edition = last.code_edition;
  }
  next.end = next.begin;
  epochs_.push_back(std::move(next));
  growth_ = 0;
  constexpr size_t kAllocatorsShare = 256;
  charge(sizeof(Epoch) + kAllocatorsShare);
  if (std::exchange(have_residents_changed_, false)) {
    std::vector<Seat> seats;
    seats.reserve(residents_.size());
    for (const auto& [id, resident] : residents_) seats.push_back(resident);
    charge(seats.size() * sizeof(Seat));
    current().residents = std::make_shared<std::vector<Seat>>(std::move(seats));
  }
  return current();
}

PastDispatch& History::add_dispatch(const RunningDispatch& live) {
  PastDispatch& dispatch = dispatches_.try_emplace(live.first_wave, live).first->second;
  running_.push_back(&dispatch);
  memory_ += memory_of(dispatch);
  return dispatch;
}

void History::end_dispatch(PastDispatch& dispatch) {
  dispatch.ended = current().end;
  dispatch.last_epoch = current().number;
  std::erase(running_, &dispatch);
}

const PastDispatch* History::dispatch_of(uint64_t wave) const {
  const auto later = dispatches_.upper_bound(wave);
  if (later == dispatches_.begin()) return nullptr;
  return std::prev(later)->second.has_wave(wave) ? &std::prev(later)->second : nullptr;
}

History::Resident* History::find_resident(uint64_t id) {
  const auto found = residents_.find(id);
  return found != residents_.end() ? &found->second : nullptr;
}

History::Resident& History::add_resident(const Workgroup& workgroup) {
  have_residents_changed_ = true;
  const Seat seat{&dispatches_.at(workgroup.dispatch->first_wave), workgroup.id(),
                  workgroup.private_slot};
  return residents_[seat.id] = {seat, &workgroup};
}

void History::remove_resident(uint64_t id) {
  have_residents_changed_ = true;
  residents_.erase(id);
}

void History::add_image(const Resident& resident) {
  const auto added = images_.try_emplace({resident.id, current().number}, *resident.live,
                                         resident.dispatch->private_memory);
  charge(added.first->second.memory());
}

const WorkgroupImage* History::image_from(uint64_t id, EpochNumber epoch) const {
  const auto found = images_.lower_bound({id, epoch});
  return found != images_.end() && found->first.first == id ? &found->second : nullptr;
}

Region& History::add_region(const Mapping& mapping) {
  memory_ += sizeof(Region);
  return *(live_regions_[mapping.window.range.end] = std::make_unique<Region>(Region{mapping}));
}

void History::end_regions(AddressRange range) {
  auto next = live_regions_.upper_bound(range.begin);
  for (; next != live_regions_.end() && next->second->range().begin < range.end;
       next = live_regions_.erase(next)) {
    next->second->gone_in = current().number + 1;
    gone_regions_.push_back(std::move(next->second));
  }
}

Region* History::live_region_at(uint64_t address) {
  const auto found = live_regions_.upper_bound(address);
  const bool is_there = found != live_regions_.end() && found->second->range().contains(address);
  return is_there ? found->second.get() : nullptr;
}

Region* History::region_at(uint64_t address, EpochNumber epoch) {
  const auto gone_later = std::ranges::upper_bound(gone_regions_, epoch, {}, &Region::gone_in);
  const auto found = std::find_if(gone_later, gone_regions_.end(), [&](const auto& region) {
    return region->range().contains(address);
  });
  return found != gone_regions_.end() ? found->get() : live_region_at(address);
}

void History::add_version(Page& page, Version version) {
  const size_t size = page.add(std::move(version));
  memory_ += size;
  growth_ += size;
}

PageUse& History::touch(Region& region, Page& page, uint64_t address) {
  Epoch& epoch = current();
  if (std::exchange(page.used_in, epoch.number) != epoch.number) {
    page.touch = epoch.touches.size();
    epoch.touches.push_back({&region, page_of(address)});
    charge(sizeof(PageUse));
  }
  return epoch.touches[page.touch];
}

void History::forget_oldest() {
  const Epoch& epoch = oldest();
  for (const PageUse& use : epoch.touches) {
    Page& page = *use.region->find(use.address);
    memory_ -= page.forget_before(epoch.number + 1);
    if (page.used_in != epoch.number || page.is_code) continue;
    memory_ -= page.memory();
    use.region->pages.erase(use.address);
  }
  for (const Participant& participant : epoch.participants) {
    images_.erase({participant.id, epoch.number});
  }
  for (const PastDispatch* dispatch : epoch.dispatches) {
    if (dispatch->last_epoch != epoch.number) continue;
    memory_ -= memory_of(*dispatch);
    dispatches_.erase(uint64_t{dispatch->shape.first_wave});
  }
  for (; !gone_regions_.empty() && gone_regions_.front()->gone_in <= epoch.number + 1;
       gone_regions_.pop_front()) {
    forget_region(*gone_regions_.front());
  }
  has_forgotten_ |= !epoch.slices.empty() || !epoch.copies.empty();
  memory_ -= epoch.memory;
  epochs_.pop_front();
}

void History::forget_region(const Region& region) {
  memory_ -= sizeof region;
  for (const auto& [address, page] : region.pages) memory_ -= page.memory();
}

}  // namespace wavestep::vgpu::record
