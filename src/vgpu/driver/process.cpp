#include "vgpu/driver/process.h"

#include "support/error.h"

namespace wavestep::vgpu {
namespace {

/// Enough for a full device at 64 KiB a lane.
constexpr uint64_t kPrivateMemorySize = uint64_t{16} << 30;

std::shared_ptr<const MemoryFile::Block> reserve(MemoryFile& file, uint64_t size) {
  std::shared_ptr block = file.allocate(size, MemoryFile::Heap::Unmetered);
  if (!block) fail("Too many processes are using the virtual GPU.");
  return block;
}

}  // namespace

Process::Process(pid_t id, const GpuModel& gpus, std::shared_ptr<MemoryFile> memory_file,
                 std::shared_ptr<DebugTarget> target)
    : pid(id),
      model(gpus),
      file(std::move(memory_file)),
      control_block(reserve(*file, sizeof(wire::ControlBlock))),
      private_memory(reserve(*file, kPrivateMemorySize)),
      control(*reinterpret_cast<wire::ControlBlock*>(control_block->data())),
      gate(pid, control),
      debug_target(target ? std::move(target)
                          : std::make_shared<DebugTarget>(model.describe_devices())) {}

}  // namespace wavestep::vgpu
