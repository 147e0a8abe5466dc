#include "vgpu/device/launch.h"

#include <algorithm>

namespace wavestep::vgpu {
namespace {

constexpr uint64_t kMaxWorkItems = 1024;
/// Wave ids are reserved for a whole dispatch at once, and must not run out.
constexpr uint64_t kMaxWorkgroups = uint64_t{1} << 48;
constexpr uint32_t kLdsGranule = 512;

// Bits of the descriptor's code properties, in the order of the registers that they ask for.
enum UserRegister : unsigned {
  PrivateBuffer,
  DispatchPointer,
  QueuePointer,
  ArgumentsPointer,
  PacketIndex,
  FlatScratchInit,
  PrivateSize
};
constexpr unsigned kWave32 = 10;

// Bits of COMPUTE_PGM_RSRC2.
constexpr unsigned kWantsWaveOffset = 0, kWantsWorkgroupX = 7, kWantsWorkgroupInfo = 10;

bool has_bit(uint32_t word, unsigned bit) { return field_of(word, bit, 1) != 0; }

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

uint32_t initial_mode(uint32_t resources1, uint32_t resources2) {
  const uint32_t rounding_and_denormals = field_of(resources1, 12, 8);
  const uint32_t dx10_clamp = field_of(resources1, 21, 1), ieee = field_of(resources1, 23, 1);
  const uint32_t exceptions = field_of(resources2, 24, 7),
                 fp16_overflow = field_of(resources1, 26, 1);
  return rounding_and_denormals | dx10_clamp << 8 | ieee << 9 | exceptions << 12 |
         fp16_overflow << 23;
}

}  // namespace

struct Launch::Descriptor {
  std::array<uint32_t, 4> segment_sizes;  ///< The packet's are the ones that count.
  int64_t entry_offset;
  std::array<uint32_t, 5> reserved;
  uint32_t resources3;
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t argument_preload;
  uint32_t reserved_too;
};

std::variant<Launch, QueueError> Launch::decode(Machine& machine, const DispatchPacket& packet) {
  Launch launch;
  launch.arch_ = &machine.arch;
  launch.family_ = machine.family;
  launch.packet_ = packet;
  if (const auto error = launch.read_shape()) return *error;
  if (const auto error = launch.read_descriptor(machine)) return *error;
  if (const auto error = launch.read_segment_sizes()) return *error;
  const WorkgroupPlace full{.size = launch.workgroup_size_, .lane_count = launch.lane_count_};
  for (unsigned wave = 0; wave < full.waves(); ++wave) {
    launch.work_item_ids_.push_back(launch.work_item_ids(full.size, wave));
  }
  return launch;
}

std::optional<QueueError> Launch::read_shape() {
  const hsa_kernel_dispatch_packet_t& fields = packet_.fields;
  grid_ = {fields.grid_size_x, fields.grid_size_y, fields.grid_size_z};
  workgroup_size_ = {fields.workgroup_size_x, fields.workgroup_size_y, fields.workgroup_size_z};
  if (field_of(fields.setup, 0, 2) == 0) return QueueError::InvalidDimensions;

  const uint64_t work_items =
      uint64_t{workgroup_size_[0]} * workgroup_size_[1] * workgroup_size_[2];
  if (work_items == 0 || work_items > kMaxWorkItems) return QueueError::InvalidWorkgroupSize;
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    counts_[axis] = round_up(grid_[axis], workgroup_size_[axis]) / workgroup_size_[axis];
  }
  if (counts_[2] != 0 && uint64_t{counts_[0]} * counts_[1] > kMaxWorkgroups / counts_[2]) {
    return QueueError::InvalidDimensions;
  }
  return std::nullopt;
}

std::optional<QueueError> Launch::read_segment_sizes() {
  const hsa_kernel_dispatch_packet_t& fields = packet_.fields;
  lds_size_ = round_up(fields.group_segment_size, kLdsGranule);
  private_bytes_per_wave_ =
      round_up(uint64_t{fields.private_segment_size} * lane_count_, arch_->private_granule);
  if (fields.group_segment_size > arch_->lds_size ||
      private_bytes_per_wave_ / arch_->private_granule > arch_->max_private_granules) {
    return QueueError::InvalidSegmentSize;
  }
  return std::nullopt;
}

std::optional<QueueError> Launch::read_descriptor(Machine& machine) {
  Descriptor descriptor{};
  static_assert(sizeof descriptor == 64);
  const uint64_t address = packet_.fields.kernel_object;
  if (machine.memory.read(address, writable_bytes_of(descriptor)) < sizeof descriptor) {
    return QueueError::InvalidCode;
  }
  first_pc_ = entry_ = address + descriptor.entry_offset;
  resources_ = descriptor.resources2;
  mode_ = initial_mode(descriptor.resources1, descriptor.resources2);

  lane_count_ = has_bit(descriptor.properties, kWave32) ? arch_->wave_size : kLanes;

  if (!count_vector_registers(descriptor)) return QueueError::InvalidRegisterCount;
  if (!lay_out_user_registers(descriptor, machine.memory)) return QueueError::InvalidCode;
  return std::nullopt;
}

bool Launch::count_vector_registers(const Descriptor& descriptor) {
  // A wave of twice the usual width has registers of twice the size.
  const unsigned granule = arch_->vgpr_granule * arch_->wave_size / lane_count_;
  const unsigned total = (field_of(descriptor.resources1, 0, 6) + 1) * granule;
  // One file holds the VGPRs and, after them, the AGPRs.
  vgprs_ = arch_->has_agprs ? (field_of(descriptor.resources3, 0, 6) + 1) * 4 : total;
  if (vgprs_ > std::min(total, amdgpu::kMaxVgprs)) return false;
  agprs_ = std::min(total - vgprs_, amdgpu::kMaxVgprs);
  return true;
}

bool Launch::lay_out_user_registers(const Descriptor& descriptor, MemoryMap& memory) {
  std::vector<uint32_t>& registers = user_registers_;
  const auto add_pair = [&](UserRegister which, uint64_t value) {
    if (!has_bit(descriptor.properties, which)) return;
    registers.push_back(value);
    registers.push_back(value >> 32);
  };
  const auto arguments = reinterpret_cast<uintptr_t>(packet_.fields.kernarg_address);

  // The two that lead to private memory are filled in for each wave.
  wants_private_buffer_ = has_bit(descriptor.properties, PrivateBuffer);
  if (wants_private_buffer_) registers.resize(4);
  add_pair(DispatchPointer, packet_.address);
  add_pair(QueuePointer, packet_.queue_address);
  add_pair(ArgumentsPointer, arguments);
  add_pair(PacketIndex, packet_.index);
  if (has_bit(descriptor.properties, FlatScratchInit)) flat_scratch_register_ = registers.size();
  add_pair(FlatScratchInit, 0);
  if (has_bit(descriptor.properties, PrivateSize)) {
    registers.push_back(round_up(packet_.fields.private_segment_size, 4));
  }

  if (const size_t preloaded = field_of(descriptor.argument_preload, 0, 7); preloaded != 0) {
    first_pc_ += 256;  // Past the code for firmware that cannot preload.
    registers.resize(registers.size() + preloaded);
    const ByteSpan out = std::as_writable_bytes(std::span(registers).last(preloaded));
    const uint64_t offset = field_of(descriptor.argument_preload, 7, 9) * sizeof(uint32_t);
    if (memory.read(arguments + offset, out) < out.size()) return false;
  }
  registers.resize(field_of(resources_, 1, 5));
  return true;
}

WorkgroupPlace Launch::place_of(uint64_t workgroup) const {
  WorkgroupPlace place{.lane_count = lane_count_};
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    const bool is_last_axis_in_use = workgroup < counts_[axis];  // Saves a division.
    place.position[axis] = is_last_axis_in_use ? workgroup : workgroup % counts_[axis];
    workgroup = is_last_axis_in_use ? 0 : workgroup / counts_[axis];
    const uint32_t left = grid_[axis] - place.position[axis] * workgroup_size_[axis];
    place.size[axis] = std::min(left, workgroup_size_[axis]);
  }
  return place;
}

Row Launch::work_item_ids(const Extent3& size, unsigned wave) const {
  const unsigned axes = std::min(field_of(resources_, 11, 2), 2U) + 1;
  Row ids{};
  for (unsigned lane = 0; lane < lane_count_; ++lane) {
    const uint32_t item = wave * lane_count_ + lane, row = item / size[0];
    const uint32_t packed = item % size[0] | row % size[1] << 10 | row / size[1] << 20;
    ids[lane] = field_of(packed, 0, 10 * axes);
  }
  return ids;
}

std::array<uint32_t, 4> Launch::private_buffer(uint64_t base) const {
  constexpr uint32_t kSwizzle = uint32_t{1} << 31;
  // Unsigned 32-bit elements, selected as they are, for 64 lanes that each add their number.
  constexpr uint32_t kLayout = 0xfac | 4 << 12 | 4 << 15 | 1 << 19 | 3 << 21 | 1 << 23;
  return {static_cast<uint32_t>(base), static_cast<uint32_t>(base >> 32) | kSwizzle,
          static_cast<uint32_t>(std::min<uint64_t>(private_memory_.size(), UINT32_MAX)), kLayout};
}

context_save::Shape Launch::saved_shape() const {
  return context_save::allot(family_, lane_count_, vgprs_, agprs_, lds_size_);
}

context_save::ScratchRing Launch::scratch_ring() const {
  return context_save::ScratchRing::holding(family_, kShaderEngines,
                                            private_memory_.size() / private_bytes_per_wave_,
                                            private_bytes_per_wave_);
}

void Launch::set_private_memory(AddressRange memory, amd_queue_t& queue) {
  private_memory_ = memory;
  queue.compute_tmpring_size = scratch_ring().tmpring_size();
  std::ranges::copy(private_buffer(memory.begin), queue.scratch_resource_descriptor);
  queue.scratch_backing_memory_location = memory.begin;
  queue.scratch_backing_memory_byte_size = memory.size();
  queue.scratch_wave64_lane_byte_size = private_bytes_per_wave_ / kLanes;
}

void Launch::start_wave(WaveState& wave, const WorkgroupPlace& place, unsigned index,
                        unsigned private_slot) const {
  wave.assign(*arch_, lane_count_);
  wave.reset(vgprs_, agprs_);
  wave.pc = first_pc_;
  wave.mode = mode_ | added_mode_;
  wave.gpu = packet_.gpu;
  wave.set_exec(first_lanes(place.work_items() - index * lane_count_));
  if (place.work_items() == workgroup_size_[0] * workgroup_size_[1] * workgroup_size_[2]) {
    std::copy_n(work_item_ids_[index].begin(), lane_count_, wave.vgpr(0).begin());
  } else {
    wave.vgpr(0) = work_item_ids(place.size, index);
  }

  // A wave is given its offset in 32 bits, so what lies beyond them goes into the base.
  const uint64_t offset = private_slot * private_bytes_per_wave_;
  const uint64_t base = private_memory_.begin + (offset & ~uint64_t{UINT32_MAX});
  wave.private_memory = AddressRange{0, private_bytes_per_wave_} + (private_memory_.begin + offset);

  std::ranges::copy(user_registers_, wave.scalars.begin());
  if (wants_private_buffer_) std::ranges::copy(private_buffer(base), wave.scalars.begin());
  if (flat_scratch_register_) wave.set_pair(*flat_scratch_register_, base);

  size_t next = user_registers_.size();
  for (unsigned axis = 0; axis < place.position.size(); ++axis) {
    if (has_bit(resources_, kWantsWorkgroupX + axis)) wave.scalars[next++] = place.position[axis];
  }
  if (has_bit(resources_, kWantsWorkgroupInfo)) {
    wave.scalars[next++] = (index == 0 ? uint32_t{1} << 31 : 0) | place.waves();
  }
  if (arch_->scratch == ScratchScheme::Architected) {
    wave.set_pair(kFlatScratch, wave.private_memory.begin);
  } else if (has_bit(resources_, kWantsWaveOffset)) {
    wave.scalars[next] = offset;
  }
}

}  // namespace wavestep::vgpu
