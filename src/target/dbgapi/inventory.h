#pragma once

#include <optional>
#include <set>
#include <vector>

#include "target/dbgapi/attachment.h"

namespace wavestep::target::dbgapi {

/// The library's agents, queues, dispatches, waves and code objects, in Wavestep's terms and under
/// the library's own numbers. What it knows of a running queue is as old as its last suspension.
class Inventory {
 public:
  Inventory(const Attachment& process, GpuClient& client)
      : process_(process), library_(process.library()), client_(client) {}

  std::vector<Agent> agents() const;
  std::vector<Queue> queues() const;
  std::vector<Dispatch> dispatches();
  std::optional<Dispatch> find_dispatch(DispatchId id);
  std::optional<Wave> find_wave(WaveId id);

  /// Tells the client of the code objects, if they have changed, and gives whether they have.
  bool publish_code_objects();
  /// That of the code object which has the address, or else that of the first GPU.
  abi::ArchitectureId architecture_at(uint64_t address) const;
  /// Other than the runtime's own.
  const std::set<uint64_t>& kernel_entries();
  /// Whether the user is to see the wave stop.
  bool is_programs(WaveId wave);

 private:
  bool is_programs(DispatchId dispatch);

  const Attachment& process_;
  const Library& library_;
  GpuClient& client_;
  std::vector<CodeObject> code_objects_;
  std::optional<std::set<uint64_t>> kernel_entries_;
  bool has_told_of_strays_ = false;
};

}  // namespace wavestep::target::dbgapi
