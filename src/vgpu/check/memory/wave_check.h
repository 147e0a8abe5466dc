#pragma once

#include <optional>
#include <utility>

#include "vgpu/check/memory/bounds.h"
#include "vgpu/check/memory/transfers.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu {

/// What the threads that check one process share.
struct CheckedProcess {
  findings::MemoryFacts& facts;
  CheckedAllocations allocations;
  HostStores host_stores;
  Reporter reporter;
  bool follows_writes;  ///< Uses of what was never written are to be found.
};

/// Among the attachments of a dispatch.
struct CheckedDispatch {
  std::shared_ptr<KernelMemory> kernel;
};

/// Checks the memory accesses of the waves that one thread runs.
class WaveCheck final : public TurnObserver, InstructionObserver {
 public:
  explicit WaveCheck(CheckedProcess& process)
      : process_(process),
        territories_(process.allocations),
        bounds_(process.allocations, process.facts, process.reporter) {}

  void add_instruction_observers(std::vector<InstructionObserver*>& observers) override {
    observers.push_back(this);
  }
  void workgroup_began(Workgroup& workgroup) override;
  void wave_runs(Workgroup& workgroup, unsigned index) override;

  /// Makes known what a debugger has written to a wave's registers, LDS or private memory.
  static void after_edit(const Edit& edit);

 private:
  struct Wave {
    RegisterShadow registers;
    PrivateShadow private_memory;
    Suspect suspect;
    /// For each load whose bits have been reported, the instruction that used them.
    std::vector<std::pair<uint64_t, uint64_t>> reported;
  };
  struct Group {
    std::vector<Wave> waves;
    std::optional<Shadow> lds;
    bool follows_writes = false;  ///< In LDS and private memory, which takes seeing them all.
  };
  /// A load that may get what another thread stores after the shadow was read.
  struct RacingLoad {
    std::optional<Access> access;
    Addresses addresses;
    std::shared_ptr<CheckedAllocation> allocation;
  };

  Verdict before_access(const Access& access) override;
  void before_return(const WaveState& wave) override;
  const RegisterSet* followed_registers() override { return &wave_->registers.marked(); }
  Verdict before_instruction(Execution& x, const Instruction& in) override;
  LaneMask take_spared_lanes() override { return std::exchange(spared_, 0); }
  void after_instruction() override;

  Verdict check_global(const Access& access);
  Verdict check_territory(const Access& access, LaneMask lanes, const Territory& territory);
  Verdict check_local(const Access& access);
  Verdict check_private(const Access& access);
  Verdict conclude(const Access& access, const Ruling& ruling, const Use& use);
  Verdict report(const Use& use, uint64_t pc);
  SharedShadow shadow_of(CheckedAllocation& allocation) const {
    return {*allocation.shadow, allocation.range.begin, &allocation, &process_.host_stores};
  }
  bool has_marked_result(const Access& access) const;

  CheckedProcess& process_;
  TerritoryCache territories_;
  Bounds bounds_;
  Group* group_ = nullptr;
  Wave* wave_ = nullptr;
  RacingLoad racing_;
  LaneMask spared_ = 0;
};

}  // namespace wavestep::vgpu
