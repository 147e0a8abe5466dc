#include "vgpu/check/order/stores_under_way.h"

#include <algorithm>
#include <thread>

#include "support/scope_exit.h"

namespace wavestep::vgpu {

StoresUnderWay::Slot& StoresUnderWay::add_slot() {
  const std::lock_guard lock(mutex_);
  return slots_.emplace_back();
}

void StoresUnderWay::remove(const Slot& slot) {
  const std::lock_guard lock(mutex_);
  slots_.remove_if([&](const Slot& other) { return &other == &slot; });
}

bool StoresUnderWay::await(const Stamp& store, Slot& own) {
  const ScopeExit done([&] { own.is_waiting_ = false; });
  for (;; std::this_thread::yield()) {
    const std::lock_guard lock(mutex_);
    const auto maker = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return &slot != &own && slot.store_ == name_of(store); });
    if (maker == slots_.end()) return true;
    if (maker->is_waiting_) return false;
    own.is_waiting_ = true;
  }
}

}  // namespace wavestep::vgpu
