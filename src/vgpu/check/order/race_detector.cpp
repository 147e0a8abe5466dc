// What happens before what. Whether two accesses that nothing orders are a race is decided in
// race_verdicts.cpp.

#include "vgpu/check/order/race_detector.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace wavestep::vgpu {
namespace {

constexpr unsigned kLargestAtomic = 8;

template <class Visit>
void each_piece_of(const Access& access, LaneMask lanes, Visit&& visit) {
  const Addresses& addresses = access.addresses;
  const bool is_uniform = addresses.pattern == Pattern::Uniform;
  const bool is_regular = is_uniform || addresses.pattern == Pattern::Near || access.size == 4;
  const unsigned first = std::countr_zero(lanes);
  if (is_regular && lanes == addresses.lanes && access.is_solid()) {
    const uint64_t begin = access.address(first);
    const uint64_t size = uint64_t{access.size} * (is_uniform ? 1 : std::popcount(lanes));
    each_piece(AddressRange{begin, begin + size}, first, is_uniform ? 0 : access.size, visit);
  } else if (addresses.pattern == Pattern::Near && access.space == Space::Global) {
    each_piece(
        lanes, access.size,
        [&](unsigned lane) { return addresses.origin + static_cast<int32_t>(addresses.low[lane]); },
        visit);
  } else {
    each_piece(lanes, access.size, [&](unsigned lane) { return access.address(lane); }, visit);
  }
}

/// A guess, since another thread may get in between. Either answer leaves the order right.
bool would_change_nothing(const Access& access) {
  const std::byte* const word =
      access.addresses.pattern == Pattern::Uniform ? access.contents() : nullptr;
  if (word == nullptr || access.data == nullptr) return false;
  uint64_t before = 0;
  std::memcpy(&before, word, access.size);
  uint64_t after = before;
  const Transfer transfer = access.transfer();
  transfer.atomic({access.addresses, reinterpret_cast<std::byte*>(&after)}, transfer);
  return after == before;
}

uint64_t hash_of_load(const Access& access) {
  const Addresses& addresses = access.addresses;
  uint64_t hash = access.instruction.address << 16 ^ addresses.origin;
  if (addresses.pattern >= Pattern::Near) {
    hash += uint64_t{addresses.low[std::bit_width(addresses.lanes) - 1]} << 32;
  }
  return hash;
}

}  // namespace

RaceDetector::RaceDetector(DeviceOrder& device)
    : device_(device),
      reports_(device.client.kinds().has(findings::Kind::Race)),
      sites_(device.sites),
      pages_(device.shadow),
      slot_(device.stores.add_slot()) {}

RaceDetector::~RaceDetector() { device_.stores.remove(slot_); }

void RaceDetector::begin(const Workgroup& workgroup, WorkgroupOrder& order) {
  order.dispatch = &workgroup.dispatch->attachments.get<DispatchOrder>();
  order.first_wave = workgroup.id() - workgroup.dispatch->first_wave;
  order.waves.assign(workgroup.waves.size(), {});
  order.barrier_time = 1;
  order.local_releases = {};
  order.displaced = 0;
  order.has_displaced_outsider = false;
  order.releases = nullptr;
  order.lds.reset(workgroup.lds.size(), workgroup.waves.size());
}

void RaceDetector::pass_barrier(WorkgroupOrder& order) {
  Time time = 0, acquired = 0;
  for (const WaveOrder& wave : order.waves) {
    time = std::max(time, wave.time);
    acquired = std::max(acquired, wave.acquired);
  }
  order.barrier_time = time + 1;
  for (WaveOrder& wave : order.waves) {
    wave.time = order.barrier_time;
    wave.acquired = acquired;
    wave.last_load = 0;
  }
  order.lds.forget();
}

void RaceDetector::enter(const Workgroup& workgroup, WorkgroupOrder& order, unsigned wave) {
  work_ = order.dispatch->work.get();
  workgroup_ = &order;
  wave_ = &order.waves[wave];
  index_ = wave;
  stamp_.work = work_->number;
  stamp_.wave = order.first_wave + wave;
  wave_id_ = workgroup.dispatch->first_wave + stamp_.wave;
}

bool RaceDetector::access(const Access& access) {
  complete();
  const LaneMask lanes = access.addresses.lanes;
  const bool is_global = access.space == Space::Global,
             is_load = access.direction == Direction::Load;
  const auto each_piece = [&](auto&& visit) { each_piece_of(access, lanes, visit); };
  if (work_->is_transfer) {
    if (!is_global || !work_->submission) return false;
    stamp_ = {
        .time = 1, .work = work_->number, .kind = is_load ? AccessKind::Read : AccessKind::Write};
    if (!is_load) slot_.begin(stamp_);
    record_globally(each_piece);
    if (!encounters_.empty()) judge_encounters(&access, false);
    return false;
  }
  // Every wave reads its arguments.
  if (access.is_scalar && is_load && !access.instruction.coherent &&
      pages_.page_at(access.addresses.origin) == nullptr) {
    return false;
  }

  Site& site = sites_.site_at(access.instruction.address, access.wave, work_->code_version);
  const AccessKind kind = stamp_.kind = classify(access, site);
  stamp_.site = site.number;
  if (releases(kind)) is_global ? release(tick(wave_->time)) : release_locally();
  stamp_.time = wave_->time;
  // Any store may turn out to be a flag, which must not vouch for what comes after it.
  if (!is_read(kind)) ++wave_->time;

  const bool acquires = kind == AccessKind::SyncRead || (access.direction == Direction::Atomic &&
                                                         access.registers.file != File::None);
  if (!is_global) {
    if (!workgroup_->lds.defer(access, stamp_, index_)) record_locally(access);
  } else {
    if (is_store(kind)) slot_.begin(stamp_);
    record_globally(each_piece);
    if (touches_host_) meet_host(access, site);
    is_acquiring_ = acquires;
    if (acquires) each_piece([&](const Piece& piece) { acquired_pieces_.push_back(piece); });
  }
  const bool stops = !encounters_.empty() && judge_encounters(&access, acquires);
  if (acquires && !is_global) {
    const auto& [last, other] = workgroup_->local_releases;
    acquire(last.wave != index_ ? last.time : other.time);
  }
  return stops;
}

// Volatile has the bits of an atomic. A flag is one word, but a reduction's array is no flag.
bool RaceDetector::is_volatile_array(const Access& access, const Site& site) {
  return access.space == Space::Local && access.addresses.pattern != Pattern::Uniform &&
         sites_.examined(site.number).nature.has_source;
}

AccessKind RaceDetector::classify(const Access& access, Site& site) {
  const Instruction& in = access.instruction;
  const uint64_t load = access.direction == Direction::Load ? hash_of_load(access) : 0;
  const bool is_repeated = std::exchange(wave_->last_load, load) == load;
  // A nontemporal access has both bits.
  const bool is_marked = (in.coherent && !in.streaming && !is_volatile_array(access, site)) ||
                         site.synchronises.load(std::memory_order_relaxed);
  switch (access.direction) {
    case Direction::Load:
      if (!is_repeated || in.operation->movement.route == Route::LocalPair) {
        return is_marked ? AccessKind::SyncRead : AccessKind::Read;
      }
      site.synchronises.store(true, std::memory_order_relaxed);
      // The host's own stores leave no record.
      if (is_marked && access.space == Space::Global) device_.works.hear(*work_);
      return AccessKind::SyncRead;
    case Direction::Store: {
      const bool follows_fence = std::exchange(wave_->follows_fence, false);
      return is_marked || (follows_fence && access.size <= kLargestAtomic) ? AccessKind::SyncWrite
                                                                           : AccessKind::Write;
    }
    default:
      wave_->follows_fence = false;
      return would_change_nothing(access) ? AccessKind::Attempt : AccessKind::Update;
  }
}

void RaceDetector::fence(const Instruction& in) {
  complete();
  if (work_->is_transfer) return;
  if (in.operation->has(GlobalShare)) {
    release(tick(wave_->time));
    ++wave_->time;
    is_acquiring_ = touches_unknown_ = true;
  } else if (in.operation->name != "buffer_gl0_inv") {  // That one is part of every barrier.
    wave_->has_fenced = wave_->follows_fence = true;
    if (!work_->has_fenced.load(std::memory_order_relaxed)) work_->has_fenced = true;
  }
}

void RaceDetector::meet_host(const Access& access, Site& site) {
  const AccessKind kind = stamp_.kind;
  if (kind == AccessKind::SyncRead || kind == AccessKind::Attempt)
    return device_.works.hear(*work_);
  const bool may_be_flag = is_store(kind) && access.addresses.pattern == Pattern::Uniform;
  if ((releases(kind) && wave_->has_fenced) ||
      (may_be_flag && sites_.examined(site.number).synchronises)) {
    device_.works.tell_host();
  }
}

Time RaceDetector::tick(Time least) {
  Time old = device_.now.load(std::memory_order_relaxed);
  while (!device_.now.compare_exchange_weak(old, std::max(old + 1, least))) {
  }
  return std::max(old + 1, least);
}

void RaceDetector::release(Time time) {
  Releases& releases = workgroup_->dispatch->releases;
  if (workgroup_->releases == nullptr) workgroup_->releases = &releases.block_of(stamp_.wave);
  wave_->time = time;
  releases.add(*workgroup_->releases, stamp_.wave, time, workgroup_->barrier_time - 1, time);
}

// Only this thread can acquire it, so it spares the others the device's clock.
void RaceDetector::release_locally() {
  auto& [last, other] = workgroup_->local_releases;
  release(std::max({wave_->time, last.time + 1, device_.now.load(std::memory_order_relaxed) + 1}));
  if (last.wave != index_) other = last;
  last = {wave_->time, index_};
}

void RaceDetector::acquire(Time time) {
  wave_->acquired = std::max(wave_->acquired, time);
  wave_->time = std::max(wave_->time, time + 1);
}

void RaceDetector::acquire_from(const Stamp& write) {
  if (write.work != stamp_.work) return device_.works.hear(*work_);
  acquire(releases(write.kind) ? write.time : publish(write));
}

Time RaceDetector::publish(const Stamp& flag) {
  Releases& releases = workgroup_->dispatch->releases;
  return releases.add(releases.block_of(flag.wave), flag.wave, flag.time, flag.time - 1,
                      tick(flag.time));
}

void RaceDetector::acquire_what_was_read() {
  is_acquiring_ = false;
  if (touches_unknown_) acquire(tick(wave_->time));
  acquire(workgroup_->displaced);
  if (workgroup_->has_displaced_outsider) device_.works.hear(*work_);
  stamp_.kind = AccessKind::SyncRead;
  record_globally([&](auto&& visit) { std::ranges::for_each(acquired_pieces_, visit); });
  for (const Encounter& encounter : encounters_) acquire_from(encounter.earlier);
  encounters_.clear();
  acquired_pieces_.clear();
}

void RaceDetector::copy(Work& work, uint64_t to, uint64_t from, uint64_t size) {
  work_ = &work;
  transfer(AddressRange{0, size} + from, AccessKind::Read);
  transfer(AddressRange{0, size} + to, AccessKind::Write);
}

void RaceDetector::transfer(AddressRange range, AccessKind kind) {
  stamp_ = {.time = 1, .work = work_->number, .kind = kind};
  while (!range.empty()) {
    const AddressRange part{range.begin, std::min(range.end, (range.begin | (kPageSize - 1)) + 1)};
    if (pages_.page_at(part.begin) != nullptr) {
      record_globally([&](auto&& visit) { each_piece(part, 0, 0, visit); });
      if (!encounters_.empty()) judge_encounters(nullptr, false);
    } else if (!device_.machine.memory.mapping_at(part.begin)) {
      return;  // It is the host's own, or about to fault.
    }
    range.begin = part.end;
  }
}

template <class EachPiece>
void RaceDetector::record_globally(EachPiece each_piece) {
  GlobalShadow::Page* page = nullptr;
  uint64_t page_number = UINT64_MAX;
  touches_host_ = touches_unknown_ = false;
  each_piece([&](const Piece& piece) {
    if (piece.line / kPageSize != page_number) {
      if (page != nullptr) page->lock.unlock();
      page_number = piece.line / kPageSize;
      page = pages_.page_at(piece.line);
      touches_unknown_ |= page == nullptr;
      if (page == nullptr) return;
      page->lock.lock();
      touches_host_ |= page->is_on_host;
    }
    if (page != nullptr) record(page->line_at(piece.line), piece);
  });
  if (page != nullptr) page->lock.unlock();
}

void RaceDetector::record_locally(const Access& access) {
  LocalShadow& lds = workgroup_->lds;
  each_piece_of(access, lds.valid_lanes(access),
                [&](const Piece& piece) { record(lds.line_at(piece.line), piece); });
}

void RaceDetector::record(Line& line, const Piece& piece) {
  Stamp stamp = stamp_;
  stamp.layout = piece.layout;
  line.add(
      piece.bytes, stamp, [&](const Stamp& earlier) { return is_ordered(earlier, piece.line); },
      [&](const Stamp& earlier, uint64_t shared) {
        encounters_.push_back({earlier, {piece.line, shared, piece.layout}});
      });
}

inline bool RaceDetector::is_ordered(const Stamp& earlier, uint64_t address) {
  if (earlier.work != stamp_.work) {
    const KnownOrder& known = known_orders_[earlier.work % known_orders_.size()];
    if (known.earlier == earlier.work && known.later == stamp_.work && known.holds) return true;
    return follows_work(earlier.work, address);
  }
  const bool is_neighbour = earlier.wave - workgroup_->first_wave < workgroup_->waves.size();
  if (is_neighbour && earlier.time < workgroup_->barrier_time) return true;
  if (earlier.time > wave_->acquired) return false;
  if (stamp_.kind == AccessKind::Read) {
    // Between two reads the answer only decides which to keep.
    if (earlier.kind == AccessKind::Read) return false;
    // Each compute unit has a cache, from which a plain load may get an old value.
    if (!is_neighbour && !work_->has_fenced.load(std::memory_order_relaxed)) return false;
  }
  return is_released(earlier);
}

bool RaceDetector::is_released(const Stamp& earlier) {
  const bool is_neighbour = earlier.wave - workgroup_->first_wave < workgroup_->waves.size();
  return earlier.time <= wave_->acquired &&
         (releases(earlier.kind) ||
          workgroup_->dispatch->releases.cover(earlier, wave_->acquired, !is_neighbour));
}

bool RaceDetector::follows_work(uint32_t earlier, uint64_t address) {
  KnownOrder& known = known_orders_[earlier % known_orders_.size()];
  if (known.earlier != earlier || known.later != work_->number) {
    const std::shared_ptr other = device_.works.find(earlier);
    known = {earlier, work_->number,
             !other || !other->submission || !work_->submission ||
                 device_.facts.are_ordered(*other->submission, *work_->submission,
                                           device_.shadow.host_address(address))};
  }
  return known.holds || earlier <= work_->heard_of.load(std::memory_order_relaxed);
}

void RaceDetector::mark_as_rewritten(const Piece& piece, Space space) {
  const AccessKind kind = std::exchange(stamp_.kind, AccessKind::Rewrite);
  const size_t count = encounters_.size();
  if (space == Space::Local) {
    record(workgroup_->lds.line_at(piece.line), piece);
  } else {
    record_globally([&](auto&& visit) { visit(piece); });
  }
  encounters_.resize(count);
  stamp_.kind = kind;
}

std::optional<Stamp> RaceDetector::last_writer(Address address) {
  const unsigned byte = address.offset % kLineSize;
  if (address.space == AddressSpace::Local) {
    return workgroup_->lds.line_at(address.offset).last_writer(byte);
  }
  GlobalShadow::Page* const page = pages_.page_at(address.offset);
  if (page == nullptr) return std::nullopt;
  const std::lock_guard lock(page->lock);
  return page->line_at(address.offset).last_writer(byte);
}

}  // namespace wavestep::vgpu
