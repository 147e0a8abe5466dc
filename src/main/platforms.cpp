#include "main/platforms.h"

#include "vgpu/debug_trap/library_route.h"
#include "vgpu/driver/driver.h"

namespace wavestep {
namespace {

using target::dbgapi::Platform;

class RealDriver : public Platform {
 public:
  void prepare_environment(Environment& environment) override { shim_.add_to(environment); }
  std::shared_ptr<void> connect(void*) override { return nullptr; }
  Bytes read_core_state(pid_t) override { return {}; }

 private:
  vgpu::Preload shim_;
};

class OtherVirtualDriver : public Platform {
 public:
  void prepare_environment(Environment&) override {}
  std::shared_ptr<void> connect(void* library) override {
    const auto route = std::make_shared<vgpu::LibraryRoute>(library);
    route_ = route;
    return route;
  }
  Bytes read_core_state(pid_t) override { return {}; }

 private:
  std::weak_ptr<vgpu::LibraryRoute> route_;
};

class OwnVirtualDriver final : public OtherVirtualDriver, private vgpu::DriverObserver {
 public:
  explicit OwnVirtualDriver(const vgpu::DriverOptions& options) : driver_(options, *this) {}
  void prepare_environment(Environment& environment) override {
    driver_.prepare_environment(environment);
  }

 private:
  vgpu::WaveListener listener_for(vgpu::Process&) override { return {}; }

  vgpu::Driver driver_;
};

}  // namespace

std::unique_ptr<Platform> real_driver() { return std::make_unique<RealDriver>(); }

std::unique_ptr<Platform> own_virtual_driver(const vgpu::DriverOptions& options) {
  return std::make_unique<OwnVirtualDriver>(options);
}

std::unique_ptr<Platform> other_virtual_driver() { return std::make_unique<OtherVirtualDriver>(); }

}  // namespace wavestep
