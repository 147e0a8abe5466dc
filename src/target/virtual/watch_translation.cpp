#include "target/virtual/watch_translation.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "target/virtual/descriptions.h"
#include "vgpu/device/lane_watches.h"

namespace wavestep::target {

std::vector<vgpu::Watch> device_watches(
    std::span<const Watch> watches,
    const std::function<const vgpu::RunningDispatch*(uint64_t wave)>& dispatch_of) {
  std::vector<vgpu::Watch> list;
  for (const Watch& watch : watches) {
    const uint64_t begin = watch.address.offset;
    const uint64_t end = begin + std::min(watch.size, UINT64_MAX - begin);
    vgpu::Watch placed{.id = static_cast<uint64_t>(watch.id),
                       .space = watch.address.space,
                       .range = {begin, end},
                       .owner = static_cast<uint64_t>(watch.wave),
                       .lane = watch.lane,
                       .reads = watch.reads,
                       .writes = watch.writes};
    invariant(placed.space != AddressSpace::Generic, "a watch's address has been resolved");
    const vgpu::RunningDispatch* const dispatch = dispatch_of(placed.owner);
    if (dispatch != nullptr && placed.space == AddressSpace::Local) {
      placed.owner = dispatch->workgroup_of(placed.owner);
    }
    if (dispatch != nullptr && placed.space == AddressSpace::PrivateWave) {
      vgpu::add_lane_watches(list, placed, dispatch->launch.lane_count());
    } else {
      list.push_back(placed);
    }
  }
  return list;
}

std::vector<vgpu::Watch> device_watches(vgpu::Device::Access& device,
                                        std::span<const Watch> watches) {
  return device_watches(watches, [&](uint64_t wave) {
    const vgpu::Workgroup* const workgroup = device->find_workgroup(wave);
    return workgroup != nullptr ? workgroup->dispatch : nullptr;
  });
}

TransferStop describe(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory) {
  TransferStop stop{
      .queue = QueueId{transfer.queue}, .accesses = describe(transfer.hits), .address = UINT64_MAX};
  if (transfer.dispatch != nullptr) stop.dispatch = describe(*transfer.dispatch);
  for (const vgpu::WatchHit& hit : transfer.hits) {
    stop.address = std::min(stop.address, memory.host_address_of(hit.address));
  }
  return stop;
}

bool is_code_upload(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory,
                    std::span<const CodeObject> loaded) {
  // The loader copies with a kernel of ROCr's, which unlike HIP's is in system memory.
  if (transfer.dispatch == nullptr) return false;
  const std::optional<vgpu::Mapping> copier = memory.mapping_at(transfer.dispatch->launch.entry());
  if (!copier || copier->is_vram) return false;
  return std::ranges::all_of(transfer.hits, [&](const vgpu::WatchHit& hit) {
    const std::optional<vgpu::Mapping> mapping = memory.mapping_at(hit.address);
    Elf64_Ehdr header{};
    if (!mapping || memory.read(mapping->window.range.begin, writable_bytes_of(header)) == 0) {
      return false;
    }
    return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU &&
           std::ranges::count(loaded, mapping->window.range.begin, &CodeObject::load_bias) == 0;
  });
}

}  // namespace wavestep::target
