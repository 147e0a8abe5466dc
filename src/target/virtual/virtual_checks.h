#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "target/checks.h"

namespace wavestep::vgpu {
struct Process;
namespace provenance {
class NanWatch;
}  // namespace provenance
}  // namespace wavestep::vgpu

namespace wavestep::target {

class GpuClient;

/// The `Checks` of a virtual GPU. What is asked for passes from one device to the next.
class VirtualChecks final : public Checks {
 public:
  explicit VirtualChecks(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// Null while the debugged process has no device.
  void set_process(vgpu::Process* process, GpuClient* client);
  /// Leaves the process, and forgets what was asked for.
  void end();
  const bool& catches_nans() const { return catches_nans_; }

  void set_checks(ClientMaker make_client) override;
  void catch_nans(bool is_on) override;
  std::optional<findings::MadeNan> take_nan(WaveId wave) override;

 private:
  void install_checks();
  void install_hook();
  void install_nan_watch();

  std::function<void()> wake_;
  vgpu::Process* process_ = nullptr;
  GpuClient* client_ = nullptr;
  bool has_hook_ = false;
  ClientMaker make_client_;
  bool catches_nans_ = false;
  std::shared_ptr<vgpu::provenance::NanWatch> nan_watch_;
};

}  // namespace wavestep::target
