#pragma once

#include <array>

#include "vgpu/check/memory/allocations.h"
#include "vgpu/check/memory/kernel_memory.h"
#include "vgpu/check/memory/marks.h"
#include "vgpu/check/memory/reporter.h"

namespace wavestep::vgpu {

/// How the lanes of an access lie in the memory that they are meant for.
struct Ruling {
  Verdict verdict = Verdict::GoOn;
  LaneMask inside = 0;  ///< Wholly, in memory that lives.
  /// Those whose load may have been widened past `end`. That is a finding only if the rest is used.
  LaneMask overhanging = 0;
  uint64_t end = 0;
  /// Those that would fault, but miss so narrowly that the program may well go on without them.
  LaneMask spared = 0;
};

/// One thread's checks of where accesses lie.
class Bounds {
 public:
  Bounds(CheckedAllocations& allocations, findings::MemoryFacts& facts, Reporter& reporter)
      : allocations_(allocations), facts_(facts), reporter_(reporter) {}

  /// Call before each run.
  void enter(Suspect& wave, const std::shared_ptr<KernelMemory>& kernel);
  /// The wave's present instruction has been reported already.
  void excuse(uint64_t pc) { excused_ = pc; }

  /// For those `lanes` of a global access that begin in one territory.
  Ruling check_global(const Access& access, LaneMask lanes, const Territory& territory);
  Ruling check_local(const Access& access);
  Ruling check_private(const Access& access);
  /// What an overhanging load got from past the end is being used.
  Verdict report_overhang(const Use& use);
  std::optional<findings::Object> shared_variable_at(uint64_t offset) const;

 private:
  Ruling check_allocation(const Access& access, LaneMask lanes,
                          const CheckedAllocation& allocation);
  bool is_stale(const CheckedAllocation& allocation);
  Ruling check_unmapped(const Access& access, LaneMask lanes);
  /// A freed allocation that has left the quarantine.
  std::optional<findings::Object> released_at(uint64_t address) const;
  /// The lanes that are in padding, or outside the variables that the source names.
  LaneMask strays(const Access& access, LaneMask lanes, const findings::VariableLayout& layout);
  const findings::Intent& intent_of(const Access& access);
  /// For a packed variable, or for the segment if no variable is known to be meant.
  void blame_variable(findings::Finding& finding, Space space, Direction direction,
                      AddressRange bytes, const findings::Intent& intent);
  bool is_overflow(uint64_t offset);
  Verdict report(findings::Kind kind, const Access& access, LaneMask lanes,
                 const Reporter::Describe& describe);

  const hsa_kernel_dispatch_packet_t& packet() const {
    return wave_->workgroup->dispatch->launch.packet().fields;
  }

  CheckedAllocations& allocations_;
  findings::MemoryFacts& facts_;
  Reporter& reporter_;

  Suspect* wave_ = nullptr;
  uint64_t excused_ = 0;
  std::shared_ptr<KernelMemory> kernel_;
  const findings::KernelFacts* kernel_facts_ = nullptr;
  /// The kernel's, by the pc with the space in its lowest bit.
  std::array<std::pair<uint64_t, const findings::Intent*>, 512> recent_intents_{};
  std::pair<uint64_t, uint64_t> dispatch_and_call_{UINT64_MAX, 0};
};

}  // namespace wavestep::vgpu
