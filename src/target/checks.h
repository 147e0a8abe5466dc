#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "findings/client.h"
#include "findings/value_facts.h"
#include "target/gpu_objects.h"
#include "target/untraced_process.h"

namespace wavestep::target {

/// Capability: the back end can look for bugs while the program runs.
class Checks {
 public:
  /// `wake` makes `Gpu::event_fd` readable, for a finding at which no wave stops.
  using ClientMaker =
      std::function<std::shared_ptr<findings::Client>(UntracedProcess, std::function<void()> wake)>;

  virtual ~Checks() = default;

  /// Replaces earlier checks, and with an empty function ends them. A client is made whenever the
  /// process gets a device.
  virtual void set_checks(ClientMaker make_client) = 0;

  /// Has a wave stop with `WaveStopReason::Finding` where it is about to make a NaN.
  virtual void catch_nans(bool is_on) = 0;
  /// Gives it once, if that is why the wave has stopped.
  virtual std::optional<findings::MadeNan> take_nan(WaveId wave) = 0;
};

}  // namespace wavestep::target
