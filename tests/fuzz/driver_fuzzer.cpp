// A hostile client of the driver. It sets up queues as the runtime would, then sends ioctls, AQL
// packets, kernel descriptors and SDMA packets that are nearly right, or not at all.
// It is also its own debugger, which is no kinder.

#include <fuzzer/FuzzedDataProvider.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>

#include "context_save/reader.h"
#include "support/error.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

/// Where the client has mapped one buffer, and what it keeps in which page.
constexpr uint64_t kBase = uint64_t{1} << 32, kPages = 16;
constexpr uint64_t kAqlRing = kBase, kQueue = kBase + kPageSize, kSdmaRing = kBase + 2 * kPageSize,
                   kSdmaPointers = kBase + 3 * kPageSize, kKernel = kBase + 4 * kPageSize,
                   kSignal = kBase + 5 * kPageSize, kSaveArea = kBase + 6 * kPageSize;
constexpr uint32_t kControlStackSize = 256;
constexpr uint64_t kPrivateBase = uint64_t{1} << 40, kPrivateSize = 1 << 20;

class Client {
 public:
  Client(FuzzedDataProvider& input, const std::shared_ptr<MemoryFile>& file)
      : input_(input),
        // No process has this id. In our own, the GPU would reach whatever the input names.
        process_(-1, GpuModel(supported_archs()[pick(supported_archs().size())].name, false, 2),
                 file) {
    // Without threads, so that an input always does the same.
    process_.device.emplace(
        *process_.model.arch, process_.gate,
        DeviceOptions{.threads = 0,
                      .private_memory = {AddressRange{0, kPrivateSize} + kPrivateBase,
                                         process_.private_memory->data(), true}});
    set_up();
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { process_.debug_target->end(); }

  void act() {
    switch (pick(9)) {
      case 0: send_ioctl(); break;
      case 1: send_aql_packet(); break;
      case 2: send_sdma_packet(); break;
      case 3: spoil({at<std::byte>(kKernel), 64}); break;
      case 4: spoil({at<std::byte>(kBase + pick(kPages) * kPageSize), 256}); break;
      case 5: send_debug_request(); break;
      case 6: rewrite_waves(); break;
      case 7: process_.save_waves(); break;
      default: work();
    }
  }

  void work() {
    constexpr int kMaxTurns = 4;
    Device::Access device = process_.device->access();
    device->serve_aql_queues();
    for (SdmaQueue* const queue : device->borrow_copy_queues()) queue->advance();
    device->return_copy_queues();
    TurnRunner runner(process_.device->machine());
    const std::atomic<unsigned> no_holds = 0;
    for (int i = 0; i < kMaxTurns; ++i) {
      const std::optional<Turn> turn = device->begin_turn();
      if (!turn) break;
      device->end_turn(*turn->workgroup, runner.run(*turn, no_holds).executed);
    }
  }

 private:
  size_t pick(size_t count) { return input_.ConsumeIntegralInRange<size_t>(0, count - 1); }

  template <class T>
  T* at(uint64_t address) {
    return reinterpret_cast<T*>(buffer_->data() + (address - kBase));
  }

  void set_up() {
    buffer_ = process_.file->allocate(kPages * kPageSize, MemoryFile::Heap::System);
    Allocation allocation{
        .mapping = mapping_of(*buffer_, 0, AddressRange{0, buffer_->size()} + kBase, true),
        .block = buffer_};
    allocation.set_users(*process_.device, 1);
    process_.allocations.add(allocation);

    std::array<uint32_t, 18> kernel{};
    kernel[4] = 64;  // The code follows the descriptor.
    kernel[11] = 1;
    kernel[16] = context_save::trap_instruction(process_.device->machine().family, pick(5));
    kernel[17] = process_.model.arch->is_rdna() ? 0xbfb0'0000 : 0xbf81'0000;  // s_endpgm
    std::memcpy(at<std::byte>(kKernel), kernel.data(), sizeof kernel);

    if (pick(2) != 0) {
      process_.debug_target->enable_runtime(*process_.device, {.mode_mask = 1});
      ask({.op = wire::DebugOperation::Enable, .enable = {.exception_mask = UINT64_MAX}});
    }

    Device::Access device = process_.device->access();
    const auto aql =
        device->create_queue({.ring = kAqlRing,
                              .ring_size = kPageSize,
                              .read_pointer = kQueue + offsetof(amd_queue_t, read_dispatch_id),
                              .context_save_area = kSaveArea,
                              .context_save_size = 10 * kPageSize,
                              .control_stack_size = kControlStackSize});
    const auto sdma = device->create_queue({.type = QueueType::Sdma,
                                            .ring = kSdmaRing,
                                            .ring_size = kPageSize,
                                            .read_pointer = kSdmaPointers,
                                            .write_pointer = kSdmaPointers + 8});
    invariant(aql && sdma, "the fuzzer's queues are sound");
  }

  /// Numbers that get past a check more often than random ones do.
  uint64_t likely_value() {
    switch (pick(6)) {
      case 0: return pick(9);
      case 1: return gpu_id_of(pick(3));
      case 2: return uint64_t{1} << pick(64);
      case 3: return kBase + pick(2 * kPages) * kPageSize;
      case 4: return kBase + pick(kPages * kPageSize);
      default: return input_.ConsumeIntegral<uint64_t>();
    }
  }

  void spoil(ByteSpan bytes) {
    for (size_t changes = pick(8); changes > 0; --changes) {
      const size_t width = size_t{1} << pick(4), step = std::min<size_t>(width, 4);
      const uint64_t value = likely_value();
      std::memcpy(&bytes[pick((bytes.size() - width) / step + 1) * step], &value, width);
    }
  }

  void send_ioctl() {
    const uint32_t number = input_.ConsumeIntegral<uint8_t>();
    // These would wait for the debugger, whose thread this is.
    if (number == wire::ioctl_number(wire::kRuntimeEnable) ||
        number == wire::ioctl_number(AMDKFD_IOC_DESTROY_QUEUE)) {
      process_.debug_target->abandon();
    }
    const Ioctl* const ioctl = find_ioctl(number);
    std::array<std::byte, 96> argument{};
    spoil(argument);
    if (ioctl != nullptr) ioctl->serve(process_, std::span(argument).first(96 - pick(97)));
  }

  void ask(const wire::DebugTrapArguments& arguments, Bytes buffer = Bytes(sizeof(uint32_t))) {
    DebugRequest request{.head = {.arguments = arguments},
                         .buffer = std::move(buffer),
                         .written = {{pick(2) * likely_value(), UINT64_MAX}},
                         .notifier = UniqueFd(eventfd(0, EFD_CLOEXEC))};
    process_.debug_target->serve(request);
  }

  void send_debug_request() {
    Bytes buffer(8 + pick(256));
    spoil(buffer);
    const auto operation = static_cast<wire::DebugOperation>(pick(17));
    if (operation > wire::DebugOperation{15}) {
      DebugRequest write{
          .head = {.verb = DebugRequest::Verb::WriteMemory, .address = likely_value()},
          .buffer = buffer};
      process_.debug_target->serve(write);
      return;
    }
    wire::DebugTrapArguments arguments{};
    spoil(writable_bytes_of(arguments));
    arguments.op = operation;
    ask(arguments, std::move(buffer));
  }

  void rewrite_waves() {
    ask({.op = wire::DebugOperation::SuspendQueues, .suspend = {.num_queues = 1}});
    const context_save::Family family = process_.device->machine().family;
    const context_save::SavedWaves saved = context_save::read_waves(
        family, {kSaveArea, kBase + kPages * kPageSize},
        std::bind_front(&MemoryMap::read, &process_.device->machine().memory));
    for (context_save::SavedWave wave : saved.waves) {
      wave.registers.status = pick(2) * context_save::kStatusHalt;
      wave.registers.mode ^= pick(2) * context_save::kModeSingleStep;
      const AddressRange place = wave.record.scalars();
      const ByteSpan bytes(at<std::byte>(place.begin), place.size());
      context_save::encode_registers(family, wave.record.shape, wave.registers, bytes);
      spoil(bytes.last(128));
    }
    ask({.op = wire::DebugOperation::ResumeQueues, .resume = {.num_queues = 1}});
  }

  void send_aql_packet() {
    hsa_kernel_dispatch_packet_t packet{};
    packet.header = pick(HSA_PACKET_TYPE_BARRIER_OR + 1);
    packet.completion_signal = {kSignal};
    if (packet.header == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
      packet.setup = packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z =
          1;
      packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
      packet.kernel_object = kKernel;
    }
    spoil(writable_bytes_of(packet));
    volatile uint64_t& written = at<amd_queue_t>(kQueue)->write_dispatch_id;
    at<decltype(packet)>(kAqlRing)[written % (kPageSize / sizeof packet)] = packet;
    written = written + 1;
  }

  void send_sdma_packet() {
    std::array<uint32_t, 13> words{static_cast<uint32_t>(pick(18) | pick(5) << 8)};
    spoil(writable_bytes_of(words));
    uint64_t& written = *at<uint64_t>(kSdmaPointers + 8);
    for (const uint32_t word : std::span(words).first(1 + pick(words.size()))) {
      at<uint32_t>(kSdmaRing)[written % kPageSize / sizeof word] = word;
      written += sizeof word;
    }
  }

  FuzzedDataProvider& input_;
  Process process_;
  std::shared_ptr<const MemoryFile::Block> buffer_;
};

}  // namespace
}  // namespace wavestep::vgpu

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto file = std::make_shared<wavestep::vgpu::MemoryFile>();
  FuzzedDataProvider input(data, size);
  wavestep::vgpu::Client client(input, file);
  while (input.remaining_bytes() > 0) client.act();
  client.work();
  return 0;
}
