#pragma once

#include <memory>
#include <vector>

#include "findings/client.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu {

/// All the checks that a client wants of one device, as one observer.
class Checker final : public DeviceObserver {
 public:
  Checker(Machine& machine, std::shared_ptr<findings::Client> client);

  /// The shim's: see `wire::ControlBlock::checks_memory`.
  bool needs_notes() const;

  std::unique_ptr<TurnObserver> make_turn_observer() override;
  void dispatch_began(RunningDispatch& dispatch) override;
  void dispatch_ended(RunningDispatch& dispatch) override;
  void mapped(const Mapping& mapping) override;
  void unmapped(const Mapping& mapping) override;
  void after_edit(const Edit& edit) override;
  void before_copy(const Copy& copy) override;
  void note(const wire::MemoryNote& note) override;

 private:
  std::shared_ptr<findings::Client> client_;
  std::vector<std::unique_ptr<DeviceObserver>> checks_;
};

}  // namespace wavestep::vgpu
