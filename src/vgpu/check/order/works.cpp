#include "vgpu/check/order/works.h"

namespace wavestep::vgpu {
namespace {

constexpr size_t kRemembered = 16384;

void raise_to(std::atomic<uint32_t>& value, uint32_t least) {
  for (uint32_t old = value; old < least && !value.compare_exchange_weak(old, least);) {
  }
}

}  // namespace

void Works::begin(const std::shared_ptr<Work>& work) {
  const std::lock_guard lock(mutex_);
  work->number = ++last_number_;
  work->heard_of = heard_of_by_all_.load();
  latest_.push_back(work);
  if (latest_.size() > kRemembered) latest_.pop_front();
}

std::shared_ptr<const Work> Works::find(uint32_t number) {
  const std::lock_guard lock(mutex_);
  const uint32_t age = last_number_ - number;
  return age < latest_.size() ? latest_[latest_.size() - 1 - age] : nullptr;
}

void Works::hear(Work& work) {
  raise_to(work.heard_of, last_number_);
  tell_host();  // What follows this work inherits what it knows.
}

void Works::tell_host() { raise_to(heard_of_by_all_, last_number_); }

}  // namespace wavestep::vgpu
