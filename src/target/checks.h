#pragma once

#include <functional>
#include <memory>

#include "findings/client.h"
#include "target/untraced_process.h"

namespace wavestep::target {

/// Capability: the back end can look for bugs while the program runs.
class Checks {
 public:
  using ClientMaker = std::function<std::shared_ptr<findings::Client>(UntracedProcess)>;

  virtual ~Checks() = default;

  /// Replaces earlier checks, and with an empty function ends them. A client is made whenever the
  /// process gets a device. `Gpu::event_fd` becomes readable when a client wants a stop.
  virtual void set_checks(ClientMaker make_client) = 0;
};

}  // namespace wavestep::target
