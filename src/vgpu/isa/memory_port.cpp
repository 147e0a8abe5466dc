#include "vgpu/isa/memory_port.h"

#include <mutex>
#include <utility>

namespace wavestep::vgpu {
namespace {

constexpr unsigned kMaxLaneBytes = 16;

bool is_canonical(uint64_t address) {
  const int64_t top = static_cast<int64_t>(address) >> 47;
  return top == 0 || top == -1;
}

bool concerns(const Watch& watch, Direction direction) {
  return (watch.reads && direction != Direction::Store) ||
         (watch.writes && direction != Direction::Load);
}

/// From the first byte of the lowest address to the last of the highest.
uint64_t extent_of(const Addresses& addresses, unsigned size) {
  return int64_t{addresses.greatest} - addresses.least + size;
}

bool are_aligned(const Addresses& addresses, unsigned alignment) {
  uint64_t bits = addresses.origin;
  if (addresses.pattern == Pattern::Consecutive) bits |= 4;
  if (addresses.pattern == Pattern::Near) {
    uint32_t distances = 0;
    for (unsigned first = 0; first < addresses.width(); first += kLanes / 2) {
      for (unsigned i = 0; i < kLanes / 2; ++i) distances |= addresses.low[first + i];
    }
    bits |= distances;
  }
  return (bits & (alignment - 1)) == 0;
}

/// May be wrong, but only by saying yes.
bool may_touch(const Addresses& addresses, unsigned size, AddressRange range) {
  if (addresses.pattern != Pattern::Near || range.size() > INT32_MAX) return true;
  const uint32_t lowest = range.begin - addresses.origin - (size - 1);
  const uint32_t count = range.size() + (size - 1);
  uint32_t touches = 0;
  for (unsigned first = 0; first < addresses.width(); first += kLanes / 2) {
    for (unsigned i = 0; i < kLanes / 2; ++i)
      touches |= addresses.low[first + i] - lowest < count ? ~0U : 0;
  }
  return touches != 0;
}

}  // namespace

Space space_of(uint64_t flat_address) {
  if (kLocalAperture.contains(flat_address)) return Space::Local;
  return kPrivateAperture.contains(flat_address) ? Space::Private : Space::Global;
}

Space common_space(Space named, const Addresses& addresses) {
  if (addresses.pattern == Pattern::Far) return Space::Flat;
  if (named != Space::Flat) return named;
  const Space space = space_of(addresses.origin + addresses.least);
  return space == space_of(addresses.origin + addresses.greatest) ? space : Space::Flat;
}

void MemoryPort::forget_windows() {
  revocations_ = global_.revocations();
  windows_.fill({});
  next_victim_ = 0;
  forget_clearings();
}

void MemoryPort::forget_clearings() {
  private_ = {};
  clearings_.fill({});
}

void MemoryPort::adopt(const Watching& watching) {
  const WatchSet* set = watching.set;
  if (set != nullptr && std::exchange(cleared_of_, set->serial()) != set->serial())
    forget_clearings();
  global_watches_ = set != nullptr ? set->global() : WatchSet::View();
  local_watches_ = set != nullptr ? set->local(watching.workgroup) : WatchSet::View();
  private_watches_ = {};
  if (!local_watches_.empty()) local_.size = 0;
  watches_ = set;
  stops_at_watches_ = watching.stops;
  hits_.clear();
}

Clearing MemoryPort::clearing_around(uint64_t address, Direction direction) {
  if (watches_ == nullptr) cleared_of_ = 0;
  const Window* window = is_canonical(address) ? window_at(address) : nullptr;
  if (window == nullptr || (window->host == nullptr && lender_ == nullptr) ||
      (direction != Direction::Load && !window->writable))
    return {};
  const AddressRange range = global_watches_.gap_around(
      address, window->range, [&](const Watch& watch) { return concerns(watch, direction); });
  if (range.empty()) return {};
  if (window->host == nullptr) return {.begin = range.begin, .paged_size = range.size()};
  return {range.begin, range.size(), window->host + (range.begin - window->range.begin)};
}

const Window* MemoryPort::window_at(uint64_t address) {
  for (const Window& window : windows_) {
    if (address - window.range.begin < window.range.size()) return &window;
  }
  const std::optional<Window> found = global_.translate(address);
  if (!found) return nullptr;
  return &(windows_[next_victim_++ % windows_.size()] = *found);
}

std::byte* MemoryPort::host_pointer(uint64_t address, uint64_t size, bool write) {
  const Window* window = window_at(address);
  if (window == nullptr || window->host == nullptr || window->range.end - address < size ||
      (write && !window->writable)) {
    return nullptr;
  }
  return window->host + (address - window->range.begin);
}

const std::byte* MemoryPort::peek(Space space, AddressRange range) {
  if (space == Space::Global) return host_pointer(range.begin, range.size(), false);
  return space == Space::Local && range.end <= lds_.size() ? lds_.data() + range.begin : nullptr;
}

bool MemoryPort::passes_tap(Space space, const Addresses& addresses, const Transfer& transfer) {
  if (tap_->allows(space, addresses, transfer)) return true;
  fault_reason_ = StopReason::Finding;
  return false;
}

bool MemoryPort::access(Space space, const Addresses& addresses, const Transfer& transfer,
                        uint64_t private_base) {
  if (tap_ != nullptr && !passes_tap(space, addresses, transfer)) return false;
  if (watches_ != nullptr && !observe(space, addresses, transfer, private_base)) return false;
  const Space common = common_space(space, addresses);
  if ((common == Space::Global && try_global(addresses, transfer)) ||
      (common == Space::Local && try_local(addresses, transfer)) ||
      (common == Space::Private && try_private(addresses, transfer, private_base))) {
    return true;
  }
  return access_each_lane(space, addresses, transfer, private_base);
}

bool MemoryPort::load_scalars(uint64_t address, std::span<uint32_t> out, LaneMask lanes) {
  if (tap_ != nullptr && !out.empty() &&
      !passes_tap(Space::Global, Addresses(std::max(lanes, lane_bit(0)), address),
                  {.size = static_cast<unsigned>(out.size_bytes())})) {
    return false;
  }
  if (watches_ != nullptr) {
    const LaneAccess access(Space::Global, Addresses(lanes, address), 0, out.size_bytes(), 0);
    fault_ = {};
    global_watches_.each_overlapping(
        {address, address + out.size_bytes()}, [&](const Watch& watch) {
          if (watch.reads && check(access, Direction::Load))
            note(watch, Direction::Load, lanes, std::max(address, watch.range.begin));
        });
    if (!goes_on()) return false;
  }
  if (const std::byte* host = host_pointer(address, out.size_bytes(), false)) {
    for (uint32_t& dword : out) {
      std::memcpy(&dword, host, sizeof dword);
      host += sizeof dword;
    }
    return true;
  }
  if (const Window* window = window_at(address);
      window != nullptr && window->range.end - address >= out.size_bytes() &&
      global_.read_indirect(address, std::as_writable_bytes(out))) {
    return true;
  }
  const LaneAccess access(Space::Global, Addresses(lanes, address), 0, out.size_bytes(), 0);
  fault_ = {};
  if (check(access, Direction::Load) && copy(access, std::as_writable_bytes(out), false))
    return true;
  fault_.lanes = lanes;
  return false;
}

void MemoryPort::move(const Block& block, const Transfer& transfer) const {
  switch (transfer.direction) {
    case Direction::Load: return moves_.load(block, transfer);
    case Direction::Store: return moves_.store(block, transfer);
    case Direction::Atomic: return transfer.atomic(block, transfer);
  }
}

bool MemoryPort::try_global(const Addresses& addresses, const Transfer& transfer) {
  if (transfer.direction == Direction::Atomic && !are_aligned(addresses, transfer.size))
    return false;
  std::byte* lowest =
      host_pointer(addresses.origin + addresses.least, extent_of(addresses, transfer.size),
                   transfer.direction != Direction::Load);
  if (lowest == nullptr) return try_indirect(addresses, transfer);
  move({.addresses = addresses, .origin = lowest - addresses.least, .contended = true}, transfer);
  return true;
}

bool MemoryPort::try_indirect(const Addresses& addresses, const Transfer& transfer) {
  const uint64_t lowest = addresses.origin + addresses.least,
                 size = extent_of(addresses, transfer.size);
  const Window* window = window_at(lowest);
  if (window == nullptr || window->host != nullptr || window->range.end - lowest < size ||
      (transfer.direction != Direction::Load && !window->writable)) {
    return false;
  }
  if (global_.move_indirect(addresses, transfer)) return true;

  // One system call in place of one for each lane.
  std::array<std::byte, kLanes * kMaxLaneBytes> buffer;
  if (transfer.direction != Direction::Load || size > buffer.size() ||
      !global_.read_indirect(lowest, {buffer.data(), size})) {
    return false;
  }
  move({.addresses = addresses, .origin = buffer.data() - addresses.least}, transfer);
  return true;
}

bool MemoryPort::try_local(const Addresses& addresses, const Transfer& transfer) {
  const uint32_t lowest = addresses.origin + addresses.least;
  if (lowest + extent_of(addresses, transfer.size) > lds_.size()) return false;
  move({.addresses = addresses, .origin = lds_.data() + lowest - addresses.least}, transfer);
  return true;
}

bool MemoryPort::try_private(const Addresses& addresses, const Transfer& transfer, uint64_t base) {
  if (transfer.direction == Direction::Atomic ||
      !are_aligned(addresses, std::min(transfer.size, 4U))) {
    return false;
  }
  const unsigned stride = swizzle_private(4, 0, lane_count_);
  // Whole rows of lanes are checked, from the lowest dword used to the highest.
  const uint64_t lowest = static_cast<uint32_t>(addresses.origin + addresses.least);
  const uint64_t rows = (lowest + extent_of(addresses, transfer.size) - 1) / 4 - lowest / 4 + 1;
  const uint64_t begin = base + lowest / 4 * stride, size = rows * stride;
  if (!private_memory_.contains(begin) || private_memory_.end - begin < size || size > INT32_MAX)
    return false;
  std::byte* host = host_pointer(begin, size, transfer.direction == Direction::Store);
  if (host == nullptr) return false;

  Addresses interleaved(addresses.lanes, 0);
  if (addresses.pattern == Pattern::Uniform) {
    interleaved.pattern = Pattern::Consecutive;
    host += lowest % 4;
  } else {
    interleaved.pattern = Pattern::Near;
    for_each_lane(addresses.lanes, [&](unsigned lane) {
      interleaved.low[lane] = swizzle_private(
          lowest % 4 + addresses.distance(lane) - addresses.least, lane, lane_count_);
    });
  }
  move({.addresses = interleaved, .origin = host, .dword_stride = stride}, transfer);
  return true;
}

MemoryPort::LaneAccess::LaneAccess(Space named, const Addresses& addresses, unsigned number,
                                   unsigned bytes, uint64_t base)
    : address(addresses.origin + addresses.distance(number)),
      space(named == Space::Flat ? space_of(address) : named),
      lane(number),
      size(bytes),
      private_base(base) {}

bool MemoryPort::permits(Space space, const Addresses& addresses, const Transfer& transfer,
                         uint64_t private_base) {
  return is_valid(space, addresses, transfer, private_base) &&
         (watches_ == nullptr || observe(space, addresses, transfer, private_base));
}

bool MemoryPort::is_valid(Space space, const Addresses& addresses, const Transfer& transfer,
                          uint64_t private_base) {
  fault_ = {};
  for_each_lane(addresses.lanes, [&](unsigned lane) {
    check({space, addresses, lane, transfer.size, private_base}, transfer.direction);
  });
  return fault_.lanes == 0;
}

bool MemoryPort::access_each_lane(Space space, const Addresses& addresses, const Transfer& transfer,
                                  uint64_t private_base) {
  bool good = is_valid(space, addresses, transfer, private_base);
  for_each_lane(addresses.lanes, [&](unsigned lane) {
    good = good && move_lane({space, addresses, lane, transfer.size, private_base}, transfer);
  });
  return good;
}

template <class Visit>
bool MemoryPort::each_fragment(const LaneAccess& access, Visit visit) const {
  for (unsigned position = 0; position < access.size;) {
    uint64_t address = access.address + position;
    const unsigned size = std::min<unsigned>(access.size - position, 4 - address % 4);
    if (access.space != Space::Global) address = static_cast<uint32_t>(address);
    if (access.space == Space::Private)
      address = access.private_base + swizzle_private(address, access.lane, lane_count_);
    if (!visit(Fragment{access.space, address, position, size})) return false;
    position += size;
  }
  return true;
}

bool MemoryPort::check(const LaneAccess& access, Direction direction) {
  if (access.space == Space::Local) return true;
  const bool write = direction != Direction::Load;
  return each_fragment(access, [&](const Fragment& fragment) {
    Fault fault{.address = fragment.address, .write = write};
    if (fragment.space == Space::Private) {
      fault.private_overrun = !private_memory_.contains(fragment.address) ||
                              private_memory_.end - fragment.address < fragment.size;
      if (fault.private_overrun) return blame(access.lane, fault);
    }
    if (!is_canonical(fragment.address))
      return blame(access.lane, fault, StopReason::ApertureViolation);
    const Window* window = window_at(fragment.address);
    if (window == nullptr || window->range.end - fragment.address < fragment.size ||
        (direction == Direction::Atomic && access.address % access.size != 0)) {
      return blame(access.lane, fault);
    }
    fault.read_only = write && !window->writable;
    return !fault.read_only || blame(access.lane, fault);
  });
}

bool MemoryPort::copy(const LaneAccess& access, ByteSpan bytes, bool write) {
  return each_fragment(access, [&](const Fragment& fragment) {
    const ByteSpan part = bytes.subspan(fragment.position, fragment.size);
    std::byte* host = nullptr;
    if (fragment.space == Space::Local) {
      if (fragment.address + fragment.size > lds_.size()) return true;
      host = lds_.data() + fragment.address;
    } else {
      host = host_pointer(fragment.address, fragment.size, write);
    }
    if (host != nullptr) {
      std::memcpy(write ? host : part.data(), write ? part.data() : host, part.size());
      return true;
    }
    // The one fault that cannot be foreseen: the program has unmapped memory that it had pinned.
    return (write ? global_.write_indirect(fragment.address, part)
                  : global_.read_indirect(fragment.address, part)) ||
           blame(access.lane, {.address = fragment.address, .write = write});
  });
}

bool MemoryPort::move_lane(const LaneAccess& access, const Transfer& transfer) {
  const Addresses one(lane_bit(access.lane), access.address);
  const bool loads = transfer.direction != Direction::Store,
             stores = transfer.direction != Direction::Load;
  if (access.space == Space::Global) {
    if (std::byte* host = host_pointer(access.address, access.size, stores)) {
      move({.addresses = one, .origin = host, .contended = true}, transfer);
      return true;
    }
    if (try_indirect(one, transfer)) return true;
  }
  // Keeps atomics on indirect memory atomic among waves, though not towards the host.
  static std::mutex indirect_atomics;
  std::unique_lock lock(indirect_atomics, std::defer_lock);
  if (loads && stores && access.space == Space::Global) lock.lock();

  std::array<std::byte, kMaxLaneBytes> bytes{};
  if (loads && !copy(access, bytes, false)) return false;
  move({.addresses = one, .origin = bytes.data()}, transfer);
  return !stores || copy(access, bytes, true);
}

bool MemoryPort::observe(Space space, const Addresses& addresses, const Transfer& transfer,
                         uint64_t private_base) {
  const Space common = common_space(space, addresses);
  bool may_hit = common == Space::Flat || (common == Space::Local && !local_watches_.empty()) ||
                 (common == Space::Private && !private_watches_.empty());
  if (common == Space::Global) {
    const uint64_t lowest = addresses.origin + addresses.least;
    global_watches_.each_overlapping(
        {lowest, lowest + extent_of(addresses, transfer.size)}, [&](const Watch& watch) {
          may_hit = may_hit || (concerns(watch, transfer.direction) &&
                                may_touch(addresses, transfer.size, watch.range));
        });
  }
  if (!may_hit) return true;
  if (!is_valid(space, addresses, transfer, private_base)) return false;
  for_each_lane(addresses.lanes, [&](unsigned lane) {
    observe_lane({space, addresses, lane, transfer.size, private_base}, transfer.direction);
  });
  return goes_on();
}

bool MemoryPort::goes_on() {
  if (hits_.empty() || !stops_at_watches_) return true;
  fault_reason_ = StopReason::Watchpoint;
  return false;
}

void MemoryPort::observe_lane(const LaneAccess& access, Direction direction) {
  each_fragment(access, [&](const Fragment& fragment) {
    uint64_t address = fragment.address;
    WatchSet::View watches = fragment.space == Space::Local ? local_watches_ : global_watches_;
    if (fragment.space == Space::Private) {
      const uint64_t interleaved = address - private_memory_.begin;
      address = interleaved / swizzle_private(4, 0, lane_count_) * 4 + interleaved % 4;
      watches = private_watches_;
    }
    watches.each_overlapping({address, address + fragment.size}, [&](const Watch& watch) {
      if (concerns(watch, direction) &&
          (fragment.space != Space::Private || watch.lane == access.lane)) {
        note(watch, direction, lane_bit(access.lane), std::max(address, watch.range.begin));
      }
    });
    return true;
  });
}

void MemoryPort::note(const Watch& watch, Direction direction, LaneMask lanes, uint64_t address) {
  auto hit = std::ranges::find(hits_, watch.id, &WatchHit::id);
  if (hit == hits_.end()) hit = hits_.insert(hit, {.id = watch.id, .address = address});
  hit->lanes |= lanes;
  hit->address = std::min(hit->address, address);
  hit->read |= watch.reads && direction != Direction::Store;
  hit->written |= watch.writes && direction != Direction::Load;
}

bool MemoryPort::blame(unsigned lane, Fault fault, StopReason reason) {
  if (fault_.lanes == 0) {
    fault_ = fault;
    fault_reason_ = reason;
  }
  fault_.lanes |= lane_bit(lane);
  return false;
}

}  // namespace wavestep::vgpu
