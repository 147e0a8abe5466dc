#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "vgpu/device/aql_queue.h"
#include "vgpu/device/machine.h"
#include "vgpu/isa/wave_state.h"

namespace wavestep::vgpu {

using Extent3 = std::array<uint32_t, 3>;

/// Where one workgroup lies in the grid. Those at the far edges may be smaller than the rest.
struct WorkgroupPlace {
  Extent3 position{};  ///< In workgroups.
  Extent3 size{};      ///< In work-items.
  unsigned lane_count = kLanes;

  unsigned work_items() const { return size[0] * size[1] * size[2]; }
  unsigned waves() const { return (work_items() + lane_count - 1) / lane_count; }
};

/// A checked dispatch packet with its kernel descriptor: the shape of the grid, and the state in
/// which each wave starts, as LLVM's AMDGPU usage guide lays it down.
class Launch {
 public:
  static std::variant<Launch, QueueError> decode(Machine& machine, const DispatchPacket& packet);

  const DispatchPacket& packet() const { return packet_; }
  uint64_t entry() const { return entry_; }
  const Extent3& grid() const { return grid_; }
  const Extent3& workgroup_size() const { return workgroup_size_; }
  uint64_t workgroups() const { return uint64_t{counts_[0]} * counts_[1] * counts_[2]; }
  /// In a workgroup of full size.
  unsigned waves_per_workgroup() const { return work_item_ids_.size(); }
  unsigned lane_count() const { return lane_count_; }
  uint32_t lds_size() const { return lds_size_; }
  uint64_t private_bytes_per_wave() const { return private_bytes_per_wave_; }
  /// What each wave takes in the queue's context-save area.
  context_save::Shape saved_shape() const;
  /// Only for a kernel that has private memory.
  context_save::ScratchRing scratch_ring() const;

  /// Waves that start from now on have these bits in MODE, beside the kernel's own.
  void add_to_mode(uint32_t bits) { added_mode_ = bits; }

  /// Workgroups are numbered with x running fastest.
  WorkgroupPlace place_of(uint64_t workgroup) const;

  /// Says where the waves' private memory is, to this object and in the queue, where debuggers
  /// of real hardware look for it.
  void set_private_memory(AddressRange memory, amd_queue_t& queue);

  /// `private_slot` tells the wave from all others of the dispatch that exist with it.
  void start_wave(WaveState& wave, const WorkgroupPlace& place, unsigned index,
                  unsigned private_slot) const;

 private:
  struct Descriptor;

  Launch() = default;

  std::optional<QueueError> read_shape();
  std::optional<QueueError> read_segment_sizes();
  std::optional<QueueError> read_descriptor(Machine& machine);
  bool count_vector_registers(const Descriptor& descriptor);
  bool lay_out_user_registers(const Descriptor& descriptor, MemoryMap& memory);
  Row work_item_ids(const Extent3& size, unsigned wave) const;
  std::array<uint32_t, 4> private_buffer(uint64_t base) const;

  const Arch* arch_ = nullptr;
  context_save::Family family_{};
  DispatchPacket packet_;
  Extent3 grid_{};
  Extent3 workgroup_size_{};
  Extent3 counts_{};
  uint32_t lds_size_ = 0;
  uint64_t private_bytes_per_wave_ = 0;
  AddressRange private_memory_;

  uint64_t entry_ = 0;
  uint64_t first_pc_ = 0;
  uint32_t mode_ = 0;
  uint32_t added_mode_ = 0;
  uint32_t resources_ = 0;  ///< COMPUTE_PGM_RSRC2
  unsigned lane_count_ = 0;
  unsigned vgprs_ = 0;
  unsigned agprs_ = 0;
  std::vector<uint32_t> user_registers_;
  bool wants_private_buffer_ = false;
  std::optional<unsigned> flat_scratch_register_;
  std::vector<Row> work_item_ids_;  ///< For each wave of a workgroup of full size.
};

}  // namespace wavestep::vgpu
