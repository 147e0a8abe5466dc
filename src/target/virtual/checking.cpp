#include "target/virtual/checking.h"

#include "vgpu/check/checker.h"

namespace wavestep::target {

void set_checks(vgpu::Process& process, std::shared_ptr<findings::Client> client) {
  std::shared_ptr<vgpu::Checker> checker;
  if (client)
    checker = std::make_shared<vgpu::Checker>(process.device->machine(), std::move(client));
  process.control.checks_memory = checker && checker->needs_notes();
  vgpu::Device::Access device = process.device->access();
  device.pause();
  device->set_observer(std::move(checker));
}

}  // namespace wavestep::target
