// The driver and the device without a runtime.

#include <gmock/gmock.h>
#include <hsa/hsa_ext_amd.h>
#include <sys/stat.h>

#include <bit>
#include <numeric>
#include <random>

#include "unit/virtual_gpu/client.h"

namespace wavestep::vgpu {
namespace {

using testing::ElementsAre;

TEST(RangeAllocator, NeverOverlapsAndJoinsWhatIsReleased) {
  RangeAllocator allocator({kPageSize, 257 * kPageSize});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): it is to repeat.
  std::vector<AddressRange> taken;
  for (int round = 0; round < 2000; ++round) {
    if (const auto range = allocator.allocate(1 + random() % (20 * kPageSize))) {
      for (const AddressRange& other : taken)
        ASSERT_TRUE(other.end <= range->begin || range->end <= other.begin);
      taken.push_back(*range);
    } else {
      std::ranges::shuffle(taken, random);
      allocator.release(taken.back());
      taken.pop_back();
    }
  }
  for (const AddressRange& range : taken) allocator.release(range);
  EXPECT_FALSE(allocator.allocate(UINT64_MAX));
  EXPECT_TRUE(allocator.allocate(256 * kPageSize));
}

TEST_F(Client, EventsResetWhenSeenButAgesTellEveryWaiter) {
  wire::EventTable& events = process.control.events;
  std::array<kfd_event_data, 2> both{{{.event_id = create_event(KFD_IOC_EVENT_SIGNAL)},
                                      {.event_id = create_event(KFD_IOC_EVENT_SIGNAL)}}};
  events.raise(both[0].event_id);
  EXPECT_EQ(events.wait(both, true, wire::now()), Outcome::TimedOut);
  EXPECT_EQ(events.wait(both, false, wire::now()), Outcome::Complete);
  EXPECT_EQ(wait(both[0], 0s), Outcome::TimedOut);

  kfd_event_data aged = both[0];
  aged.hw_exception_data.reset_type = 1;  // Where the age is, in newer headers.
  EXPECT_EQ(wait(aged, 0s), Outcome::Complete);
  EXPECT_EQ(aged.hw_exception_data.reset_type, 2);
  EXPECT_EQ(wait(aged, 0s), Outcome::TimedOut);

  const std::jthread setter([&] { events.raise(both[1].event_id); });
  EXPECT_EQ(wait(both[1]), Outcome::Complete);
  EXPECT_TRUE(events.destroy(both[0].event_id));
  EXPECT_EQ(wait(both[0]), Outcome::NoSuchEvent);
  EXPECT_FALSE(events.raise(create_event(KFD_IOC_EVENT_MEMORY)));
}

TEST_F(Client, MemoryCostsNothingUntilTouchedAndComesBackAsZeros) {
  const auto bytes_in_use = [&] {
    struct stat status{};
    fstat(file->fd(), &status);
    return status.st_blocks * 512;
  };
  MemoryMap& memory = process.device->machine().memory;
  const uint64_t address = map(kVramSize, kVram);
  *memory.find<int>(address) = 7;
  EXPECT_LT(bytes_in_use(), 8 << 20);
  EXPECT_EQ(
      ioctl(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU,
            kfd_ioctl_alloc_memory_of_gpu_args{.size = 1, .gpu_id = gpu_id_of(0), .flags = kVram}),
      ENOMEM);
  EXPECT_EQ(ioctl(AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args{last_handle}),
            0);
  EXPECT_EQ(memory.find<int>(address), nullptr);
  EXPECT_EQ(*memory.find<int>(map(kPageSize, kVram)), 0);
}

TEST_F(Client, MemoryStaysMappedWhileAnyGpuUsesIt) {
  MemoryMap& memory = process.device->machine().memory;
  const uint64_t address = map(kPageSize, kVram);
  EXPECT_EQ(file->available_vram(0), kVramSize - kPageSize);
  EXPECT_EQ(file->available_vram(1), kVramSize);
  EXPECT_EQ(change_users(AMDKFD_IOC_MAP_MEMORY_TO_GPU, last_handle, gpu_id_of(2)), EINVAL);
  EXPECT_EQ(change_users(AMDKFD_IOC_MAP_MEMORY_TO_GPU, last_handle, gpu_id_of(1)), 0);
  EXPECT_EQ(change_users(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, last_handle, gpu_id_of(0)), 0);
  EXPECT_TRUE(memory.mapping_at(address));
  EXPECT_EQ(change_users(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, last_handle, gpu_id_of(1)), 0);
  EXPECT_FALSE(memory.mapping_at(address));
}

TEST_F(Client, BadArgumentsAreRefused) {
  using Allocate = kfd_ioctl_alloc_memory_of_gpu_args;
  for (Allocate request :
       {Allocate{.size = 0, .gpu_id = gpu_id_of(0), .flags = kGtt},
        Allocate{.size = UINT64_MAX, .gpu_id = gpu_id_of(0), .flags = kGtt},
        Allocate{.va_addr = 1, .size = 1, .gpu_id = gpu_id_of(0), .flags = kGtt},
        Allocate{.size = 1, .gpu_id = 0, .flags = kGtt},
        Allocate{.size = 1, .gpu_id = gpu_id_of(0), .flags = kGtt | kVram},
        Allocate{
            .size = 1 << 20, .gpu_id = gpu_id_of(0), .flags = KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL}}) {
    EXPECT_EQ(ioctl(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, request), EINVAL);
  }
  Allocate overlapping{
      .va_addr = map(kPageSize, kGtt), .size = 1, .gpu_id = gpu_id_of(0), .flags = kGtt};
  ASSERT_EQ(ioctl(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, overlapping), 0);
  EXPECT_EQ(change_users(AMDKFD_IOC_MAP_MEMORY_TO_GPU, overlapping.handle), EINVAL);
  EXPECT_EQ(ioctl(AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args{99}), EINVAL);
  EXPECT_EQ(ioctl(AMDKFD_IOC_DESTROY_QUEUE, kfd_ioctl_destroy_queue_args{99}), EINVAL);
  EXPECT_EQ(ioctl(AMDKFD_IOC_DESTROY_EVENT, kfd_ioctl_destroy_event_args{1 << 30}), EINVAL);
  EXPECT_EQ(ioctl(AMDKFD_IOC_CREATE_QUEUE,
                  kfd_ioctl_create_queue_args{.ring_base_address = kUnmapped,
                                              .ring_size = kRingSize,
                                              .gpu_id = gpu_id_of(0),
                                              .queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL}),
            EFAULT);
  EXPECT_EQ(ioctl(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW,
                  kfd_ioctl_get_process_apertures_new_args{.num_of_nodes = 1}),
            EFAULT);
  EXPECT_EQ(find_ioctl(0x7f), nullptr);
}

TEST_F(Aql, BarriersWaitForTheirSignals) {
  open_queue();
  const auto zero = make<amd_signal_t>(), gate = make<amd_signal_t>({.value = 0x15});
  kfd_event_data event{.event_id = create_event(KFD_IOC_EVENT_SIGNAL)};
  const auto done =
      make<amd_signal_t>({.value = 3, .event_mailbox_ptr = 1, .event_id = event.event_id});
  submit(hsa_barrier_or_packet_t{.header = HSA_PACKET_TYPE_BARRIER_OR,
                                 .dep_signal = {{gate.address}, {zero.address}},
                                 .completion_signal = {done.address}});
  submit(hsa_amd_barrier_value_packet_t{.header = {.AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE},
                                        .signal = {gate.address},
                                        .value = 4,
                                        .mask = 0xf,
                                        .cond = HSA_SIGNAL_CONDITION_EQ,
                                        .completion_signal = {done.address}});
  submit(hsa_barrier_and_packet_t{.header = HSA_PACKET_TYPE_BARRIER_AND,
                                  .dep_signal = {{gate.address}, {zero.address}},
                                  .completion_signal = {done.address}});
  for (const auto& [left, next_gate] : {std::pair{2, 0x14}, {1, 0}, {0, 0}}) {
    EXPECT_EQ(wait(event), Outcome::Complete);
    EXPECT_EQ(wait(event, 10ms), Outcome::TimedOut);
    EXPECT_EQ(done->value, left);
    gate->value = next_gate;
  }
  EXPECT_GE(done->end_ts, done->start_ts);
  EXPECT_EQ((*ring)[2].header, HSA_PACKET_TYPE_INVALID);
}

TEST_F(Aql, WorkgroupsAtTheEdgeAreSmaller) {
  open_queue();
  // Adds one to the word at (x + 1024 * y) of the argument block.
  Packet packet = dispatch_of({0x2400'0082,               // v_lshlrev_b32 v0, 2, v0
                               0x7e02'0281,               // v_mov_b32 v1, 1
                               0xdd08'8000, 0x0000'0100,  // global_atomic_add v0, v1, s[0:1]
                               kEnd});
  const auto counts = make<std::array<std::array<int, 1024>, 12>>();
  packet.kernarg_address = reinterpret_cast<void*>(counts.address);
  packet.workgroup_size_x = packet.workgroup_size_y = 10;
  packet.grid_size_x = 23;
  packet.grid_size_y = 17;
  packet.private_segment_size = 100;
  submit(packet);
  ASSERT_TRUE(drains());
  for (int y = 0; y < 12; ++y) {
    for (int x = 0; x < 12; ++x) {
      EXPECT_EQ((*counts)[y][x], (2 * (x < 10) + (x < 3)) * ((y < 10) + (y < 7))) << x << "," << y;
    }
  }
  EXPECT_EQ(queue->scratch_backing_memory_location, uint64_t{1} << 40);
  EXPECT_EQ(queue->scratch_wave64_lane_byte_size, 112);
  EXPECT_EQ(queue->compute_tmpring_size >> 12, 7);
}

TEST_F(Aql, BadPacketsAndTrapsBecomeQueueErrorsInEitherProtocol) {
  struct Case {
    std::function<void(Packet&)> spoil;
    unsigned exception_code;
    int64_t inactive_value;
  };
  const Case cases[] = {
      {[&](Packet& packet) { packet = dispatch_of({kAbort}); }, 1, 0x8000'0000},
      {[&](Packet& packet) { packet = dispatch_of({0xffff'ffff}); }, 4, 0x4000'0000},
      {[](Packet& packet) { packet.setup = 0; }, 16, 2},
      {[](Packet& packet) { packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = ~0U; },
       16, 2},
      {[](Packet& packet) { packet.group_segment_size = ~0U; }, 17, 4},
      {[](Packet& packet) { packet.private_segment_size = ~0U; }, 17, 4},
      {[](Packet& packet) { packet.kernel_object = kUnmapped; }, 18, 8},
      {[](Packet& packet) { packet.header = 99; }, 20, 32},
      {[](Packet& packet) { packet.workgroup_size_y = 0; }, 21, 64},
      {[](Packet& packet) { packet.workgroup_size_x = 1025; }, 21, 64},
      {[](Packet& packet) { packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC, packet.setup = 9; },
       23, 256},
  };
  for (const Case& bad : cases) {
    Packet packet = dispatch_of({kEnd});
    bad.spoil(packet);
    open_queue();
    submit(packet);
    ASSERT_TRUE(eventually([&] { return inactive->value != 0; }));
    EXPECT_EQ(inactive->value, bad.inactive_value);

    open_queue();
    const auto payload = make<uint64_t>();
    kfd_event_data event{.event_id = create_event(KFD_IOC_EVENT_SIGNAL)};
    save_area->error_payload = payload.address;
    save_area->error_event = event.event_id;
    submit(packet);
    ASSERT_EQ(wait(event), Outcome::Complete);
    EXPECT_EQ(*payload, uint64_t{1} << (bad.exception_code - 1));
    EXPECT_EQ(inactive->value, 0);
    EXPECT_EQ(queue->read_dispatch_id, 0);
  }
}

class Sdma : public Client {
 protected:
  Sdma() {
    EXPECT_EQ(ioctl(AMDKFD_IOC_CREATE_QUEUE,
                    kfd_ioctl_create_queue_args{.ring_base_address = ring.address,
                                                .write_pointer_address = written.address,
                                                .read_pointer_address = consumed.address,
                                                .ring_size = kRingSize,
                                                .gpu_id = gpu_id_of(0),
                                                .queue_type = KFD_IOC_QUEUE_TYPE_SDMA}),
              0);
  }

  struct At {
    uint64_t address;
  };
  void put(uint32_t word) { (*ring)[position++ % ring->size()] = word; }
  void put(At place) { put(place.address), put(place.address >> 32); }
  void submit(auto... words) {
    (put(words), ...);
    *written.object = position * 4;
  }
  bool drains() {
    return eventually([&] { return *consumed == *written; });
  }

  Shared<std::array<uint32_t, kRingSize / 4>> ring = make<std::array<uint32_t, kRingSize / 4>>();
  Shared<std::atomic<uint64_t>> written = counter(), consumed = counter();
  uint64_t position = 0;

 private:
  Shared<std::atomic<uint64_t>> counter() {
    const Shared<uint64_t> word = make<uint64_t>();
    return {word.address, new (word.object) std::atomic<uint64_t>};
  }
};

TEST_F(Sdma, CarriesOutEachKindOfPacket) {
  const auto words = make<std::array<uint32_t, 8>>();
  const auto longs = make<std::array<uint64_t, 2>>({5, 0});
  kfd_event_data event{.event_id = create_event(KFD_IOC_EVENT_SIGNAL)};
  submit(11 | 2U << 30, At{words.address}, 0xabcd, 8);                // Fill three words.
  submit(0 | 1 << 16, 0xffff'ffff);                                   // Skip one.
  submit(8 | 3 << 28 | 1U << 31, At{words.address + 28}, 1, 0xf, 0);  // Poll.
  submit(1, 7, 0, At{words.address + 8}, At{words.address + 16});     // Copy two.
  submit(5, At{words.address + 24}, 77);                              // Fence.
  submit(10 | 47 << 25, At{longs.address}, At{~uint64_t{0}}, At{0}, 0);
  submit(13 | 2 << 8, At{longs.address + 8});
  submit(6, event.event_id);
  EXPECT_EQ(wait(event, 20ms), Outcome::TimedOut);
  (*words)[7] = 0x31;
  ASSERT_EQ(wait(event), Outcome::Complete);
  EXPECT_THAT(*words, ElementsAre(0xabcd, 0xabcd, 0xabcd, 0, 0xabcd, 0, 77, 0x31));
  EXPECT_THAT(*longs, ElementsAre(4, testing::Gt(0)));
}

TEST_F(Sdma, CopiesAWindowBetweenTheProcessesOwnPages) {
  alignas(kPageSize) static std::array<uint16_t, 2048> from, to;
  std::iota(from.begin(), from.end(), 0);
  to.fill(0);
  constexpr uint32_t kUser = KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | kWritable;
  // 2 x 2 x 2 elements of two bytes from (1, 2, 0), with pitches of 10 and 100, packed tightly.
  submit(1 | 4 << 8 | 1 << 29, At{map(kPageSize, kUser, &from)}, 1 | 2 << 16, 9 << 13, 99,
         At{map(kPageSize, kUser, &to)}, 0, 1 << 13, 3, 1 | 1 << 16, 1);
  ASSERT_TRUE(drains());
  EXPECT_THAT(std::vector(&to[0], &to[9]), ElementsAre(21, 22, 31, 32, 121, 122, 131, 132, 0));
}

TEST_F(Sdma, RefusesAWindowThatWouldCopyOnePageForHours) {
  kfd_event_data event{.event_id = create_event(KFD_IOC_EVENT_MEMORY)};
  const At page{map(1 << 20, kVram)};
  submit(1 | 4 << 8, page, 0, 0, 0, page, 0, 0, 0, 0x3fff'3fff, 0x7ff);
  ASSERT_EQ(wait(event), Outcome::Complete);
  EXPECT_EQ(event.memory_exception_data.va, ring.address);
}

TEST_F(Sdma, ReportsTheFirstAddressThatFaults) {
  kfd_event_data event{.event_id = create_event(KFD_IOC_EVENT_MEMORY)};
  const uint64_t page = map(kPageSize, kVram);
  submit(1, 2 * kPageSize - 1, 0, At{map(2 * kPageSize, kVram)}, At{page});
  ASSERT_EQ(wait(event), Outcome::Complete);
  EXPECT_EQ(event.memory_exception_data.va, page + kPageSize);
  EXPECT_EQ(event.memory_exception_data.failure.NotPresent, 1);
}

}  // namespace
}  // namespace wavestep::vgpu
