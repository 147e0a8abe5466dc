#include "main/platforms.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vgpu/debug_trap/library_route.h"
#include "vgpu/driver/driver.h"

namespace wavestep {
namespace {

using target::dbgapi::Platform;

class RealDriver final : public Platform {
 public:
  void prepare_environment(Environment& environment) override { shim_.add_to(environment); }
  std::shared_ptr<void> connect(void*) override { return nullptr; }

  int ask_driver(unsigned long command, void* argument) override {
    if (!device_) device_.reset(open("/dev/kfd", O_RDWR | O_CLOEXEC));
    return ioctl(device_.get(), command, argument);
  }
  ssize_t write_memory(pid_t, int file, uint64_t address, ByteView data) override {
    return pwrite(file, data.data(), data.size(), static_cast<off_t>(address));
  }

 private:
  vgpu::Preload shim_;
  UniqueFd device_;
};

class OtherVirtualDriver : public Platform {
 public:
  void prepare_environment(Environment&) override {}
  std::shared_ptr<void> connect(void* library) override {
    return std::make_shared<vgpu::LibraryRoute>(library);
  }

  int ask_driver(unsigned long command, void* argument) override {
    return vgpu::LibraryRoute::ioctl(command, argument);
  }
  ssize_t write_memory(pid_t process, int file, uint64_t address, ByteView data) override {
    return vgpu::LibraryRoute::pwrite(process, file, data.data(), data.size(),
                                      static_cast<off_t>(address));
  }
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
