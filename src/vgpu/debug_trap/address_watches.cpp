#include "vgpu/debug_trap/address_watches.h"

#include <algorithm>
#include <bit>

#include "context_save/registers.h"
#include "support/intersection.h"
#include "vgpu/device/lane_watches.h"

namespace wavestep::vgpu {
namespace {

using context_save::kAddressWatches;
using wire::WatchMode;

uint64_t id_of(unsigned gpu, unsigned number) { return uint64_t{gpu} * kAddressWatches + number; }

bool matches(WatchMode mode, const WatchHit& hit) {
  switch (mode) {
    case WatchMode::Read: return !hit.written;
    case WatchMode::Atomic: return hit.read && hit.written;
    default: return true;
  }
}

void add_scratch_watches(std::vector<Watch>& list, const Watch& watch,
                         const RunningDispatch& dispatch) {
  if (intersection(watch.range, dispatch.private_memory).empty()) return;
  for (const std::unique_ptr<Workgroup>& workgroup : dispatch.resident) {
    workgroup->prepare();
    for (unsigned i = 0; i < workgroup->waves.size(); ++i) {
      const AddressRange own = workgroup->waves[i].state.private_memory;
      const AddressRange shared = intersection(own, watch.range);
      if (shared.empty()) continue;
      Watch of_wave = watch;
      of_wave.range = shared + -own.begin;
      of_wave.owner = workgroup->wave_id(i);
      add_lane_watches(list, of_wave, workgroup->place.lane_count);
    }
  }
}

}  // namespace

std::optional<unsigned> AddressWatches::set(unsigned gpu, const wire::DeviceEntry& device,
                                            const wire::DebugTrapArguments::SetWatch& request) {
  // A zero in the mask means that the address's bit is ignored.
  const unsigned bits = std::clamp<unsigned>(std::bit_width(~request.mask),
                                             wire::lowest_watch_mask_bit(device.debug_prop),
                                             wire::highest_watch_mask_bit(device.debug_prop) + 1);
  constexpr uint64_t kAddressBits = (uint64_t{1} << 48) - 1;
  const uint64_t size = uint64_t{1} << bits;
  const Register wanted{AddressRange{0, size} + (request.address & kAddressBits & -size),
                        WatchMode{static_cast<uint32_t>(request.mode) % 4}};
  for (unsigned number = 0; number < kAddressWatches; ++number) {
    if (registers_.try_emplace(id_of(gpu, number), wanted).second) return number;
  }
  return std::nullopt;
}

bool AddressWatches::clear(unsigned gpu, unsigned number) {
  return number < kAddressWatches && registers_.erase(id_of(gpu, number)) != 0;
}

std::vector<Watch> AddressWatches::for_device(const Dispatcher& dispatcher) const {
  std::vector<Watch> list;
  for (const auto& [id, watched] : registers_) {
    // It takes both kinds of access to tell an atomic from a load or a store.
    const Watch watch{.id = id,
                      .range = watched.block,
                      .reads = watched.mode != WatchMode::NonRead,
                      .writes = true};
    list.push_back(watch);
    for (const RunningDispatch* const dispatch : dispatcher.dispatches()) {
      add_scratch_watches(list, watch, *dispatch);
    }
  }
  return list;
}

uint32_t AddressWatches::traps_for(unsigned gpu, std::span<const WatchHit> hits) const {
  uint32_t traps = 0;
  for (const WatchHit& hit : hits) {
    const auto found = registers_.find(hit.id);
    if (hit.id / kAddressWatches == gpu && found != registers_.end() &&
        matches(found->second.mode, hit)) {
      traps |= context_save::trap_of_watch(hit.id % kAddressWatches);
    }
  }
  return traps;
}

}  // namespace wavestep::vgpu
