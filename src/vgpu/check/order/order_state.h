#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "findings/client.h"
#include "vgpu/check/order/local_shadow.h"
#include "vgpu/check/order/race_reports.h"
#include "vgpu/check/order/releases.h"
#include "vgpu/check/order/stores_under_way.h"

// What the checks of order keep for a device, a dispatch, a workgroup and a wave.

namespace wavestep::vgpu {

struct DeviceOrder {
  DeviceOrder(Machine& device, findings::Client& asker) : machine(device), client(asker) {}

  Machine& machine;
  findings::Client& client;
  findings::OrderFacts& facts = client.order_facts();
  Sites sites{machine, facts};
  Works works;
  GlobalShadow shadow{machine.memory, facts};
  RaceReports reports{client, sites, works, shadow};
  StoresUnderWay stores;
  alignas(64) std::atomic<Time> now = 0;  ///< Of the last release through global memory.
};

struct DispatchOrder {
  std::shared_ptr<Work> work;
  Releases releases;
};

struct WaveOrder {
  Time time = 1;
  Time acquired = 0;
  bool has_fenced = false;
  bool follows_fence = false;  ///< It has not stored since.
  uint64_t last_load = 0;      ///< A hash of its last access, if that was a load.
};

struct WorkgroupOrder {
  struct LocalRelease {
    Time time = 0;
    unsigned wave = 0;
  };

  DispatchOrder* dispatch = nullptr;
  uint32_t first_wave = 0;
  std::vector<WaveOrder> waves;
  Time barrier_time = 1;  ///< Its accesses before this time were before a barrier.
  /// The last through LDS, and the last by another wave than that one.
  std::array<LocalRelease, 2> local_releases;
  /// Its updates that return nothing acquire nothing, but take the place of others' records. This
  /// is the latest of those, for when it does acquire.
  Time displaced = 0;
  bool has_displaced_outsider = false;
  Releases::Block* releases = nullptr;  ///< Null until it is needed.
  LocalShadow lds;
};

}  // namespace wavestep::vgpu
