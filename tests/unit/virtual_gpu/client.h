#pragma once

// Fixtures in which this process plays the runtime.

#include <gtest/gtest.h>

#include <bit>
#include <thread>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {

using namespace std::chrono_literals;
using Outcome = wire::EventTable::Outcome;

constexpr uint32_t kWritable = KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE;
constexpr uint32_t kGtt = KFD_IOC_ALLOC_MEM_FLAGS_GTT | kWritable;
constexpr uint32_t kVram = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | kWritable;
constexpr uint32_t kRingSize = 4096;
constexpr uint64_t kUnmapped = 0xdead'0000;

template <class Condition>
bool eventually(Condition condition) {
  for (int tries = 0; tries < 600'000 && !condition(); ++tries) std::this_thread::sleep_for(100us);
  return condition();
}

/// An object in GPU memory.
template <class T>
struct Shared {
  uint64_t address = 0;
  T* object = nullptr;

  T* operator->() const { return object; }
  T& operator*() const { return *object; }
};

class Client : public testing::Test {
 protected:
  Client() {
    process.device.emplace(
        *find_arch("gfx90a"), process.gate,
        DeviceOptions{.threads = 2,
                      .private_memory = {AddressRange{0, 1 << 20} + (uint64_t{1} << 40),
                                         process.private_memory->data(), true}});
  }

  template <class Arguments>
  int ioctl(uint32_t command, Arguments&& arguments) {
    return find_ioctl(wire::ioctl_number(command))->serve(process, writable_bytes_of(arguments));
  }

  int change_users(uint32_t command, uint64_t handle, uint32_t gpu_id = gpu_id_of(0)) {
    return ioctl(command, kfd_ioctl_map_memory_to_gpu_args{
                              .handle = handle,
                              .device_ids_array_ptr = reinterpret_cast<uintptr_t>(&gpu_id),
                              .n_devices = 1});
  }

  uint64_t map(uint64_t size, uint32_t flags, const void* pages = nullptr) {
    kfd_ioctl_alloc_memory_of_gpu_args request{.va_addr = next_address,
                                               .size = size,
                                               .mmap_offset = reinterpret_cast<uintptr_t>(pages),
                                               .gpu_id = gpu_id_of(0),
                                               .flags = flags};
    EXPECT_EQ(ioctl(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, request), 0);
    EXPECT_EQ(change_users(AMDKFD_IOC_MAP_MEMORY_TO_GPU, request.handle), 0);
    last_handle = request.handle;
    next_address += (size / kPageSize + 2) * kPageSize;
    return request.va_addr;
  }

  template <class T>
  Shared<T> make(const T& value = {}) {
    const uint64_t address = map(sizeof(T), kGtt);
    return {address, new (process.device->machine().memory.find<T>(address)) T(value)};
  }

  uint32_t create_event(uint32_t type) { return *process.control.events.create(type, true); }

  Outcome wait(kfd_event_data& event, wire::Clock::duration time = 60s) {
    return process.control.events.wait({&event, 1}, false, wire::now() + time);
  }

  std::shared_ptr<MemoryFile> file = std::make_shared<MemoryFile>();
  Process process{getpid(), GpuModel("gfx90a", false, 2), file};
  uint64_t last_handle = 0;
  uint64_t next_address = uint64_t{1} << 32;
};

class Aql : public Client {
 protected:
  static constexpr uint32_t kControlStackSize = 4096, kSaveAreaSize = kControlStackSize + 64 * 1024;

  using Packet = hsa_kernel_dispatch_packet_t;
  struct SaveArea : context_save::Header {
    std::array<std::byte, kControlStackSize - sizeof(Header)> control_stack;
    std::array<std::byte, 64 * 1024> records;
    std::array<uint32_t, 16> debugger_memory;
  };
  struct Kernel {
    std::array<uint32_t, 16> descriptor;
    std::array<uint32_t, 8> code;
  };

  void open_queue() {
    ring = make<std::array<Packet, kRingSize / sizeof(Packet)>>();
    for (Packet& packet : *ring) packet.header = HSA_PACKET_TYPE_INVALID;
    inactive = make<amd_signal_t>();
    queue = make<amd_queue_t>({.queue_inactive_signal = {inactive.address}});
    save_area = make<SaveArea>();
    save_area->debugger_memory_offset = kSaveAreaSize;
    save_area->debugger_memory_size = sizeof save_area->debugger_memory;
    ASSERT_EQ(
        ioctl(AMDKFD_IOC_CREATE_QUEUE,
              kfd_ioctl_create_queue_args{
                  .ring_base_address = ring.address,
                  .read_pointer_address = queue.address + offsetof(amd_queue_t, read_dispatch_id),
                  .ring_size = kRingSize,
                  .gpu_id = gpu_id_of(0),
                  .queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
                  .ctx_save_restore_address = save_area.address,
                  .ctx_save_restore_size = kSaveAreaSize,
                  .ctl_stack_size = kControlStackSize}),
        0);
  }

  void submit(const auto& packet) {
    (*ring)[queue->write_dispatch_id % ring->size()] = std::bit_cast<Packet>(packet);
    __atomic_fetch_add(&queue->write_dispatch_id, 1, __ATOMIC_SEQ_CST);
  }

  bool drains() {
    return eventually([&] { return queue->read_dispatch_id == queue->write_dispatch_id; });
  }

  /// One work-item of a kernel with 8 VGPRs, which gets its argument pointer in s[0:1].
  Packet dispatch_of(const std::array<uint32_t, 8>& code) {
    Kernel kernel{.code = code};
    kernel.descriptor[4] = offsetof(Kernel, code);
    kernel.descriptor[11] = 1;
    kernel.descriptor[13] = 2 << 1 | 1 << 7 | 1 << 11;
    kernel.descriptor[14] = 1 << 3;
    Packet packet{};
    packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    packet.setup = 2;
    packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
    packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
    packet.kernel_object = make(kernel).address;
    return packet;
  }

  static constexpr uint32_t kEnd = 0xbf81'0000, kAbort = 0xbf92'0002;

  Shared<std::array<Packet, kRingSize / sizeof(Packet)>> ring;
  Shared<amd_queue_t> queue;
  Shared<amd_signal_t> inactive;
  Shared<SaveArea> save_area;
};

}  // namespace wavestep::vgpu
