#pragma once

#include <memory>

#include "findings/client.h"
#include "vgpu/driver/process.h"

namespace wavestep::target {

/// Has the client's checks observe the process's device from now on. Null ends them.
void set_checks(vgpu::Process& process, std::shared_ptr<findings::Client> client);

}  // namespace wavestep::target
