#include "vgpu/driver/memory_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/error.h"
#include "vgpu/driver/gpu_model.h"

namespace wavestep::vgpu {
namespace {

/// Room for the private memory of some two hundred processes.
constexpr uint64_t kFileSize = uint64_t{4} << 40;

}  // namespace

MemoryFile::MemoryFile()
    : fd_(memfd_create("wavestep-gpu", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      ranges_({kDoorbells.end, kFileSize}),
      system_left_(system_memory_size()),
      unmetered_left_(kFileSize) {
  vram_left_.fill(kVramSize);
  // Going past this limit would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < kFileSize) {
    fail(
        "The virtual GPU's memory is a large sparse file; lift the limit with `ulimit -f "
        "unlimited`.");
  }
  // Sealed, because a client that shrank the file would kill this process with SIGBUS.
  if (!fd_ || ftruncate(fd(), kFileSize) != 0 ||
      fcntl(fd(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    fail_with_errno("Cannot create the virtual GPU's memory");
  }
  void* const base = mmap(nullptr, kFileSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd(), 0);
  if (base == MAP_FAILED) fail_with_errno("Cannot map the virtual GPU's memory (see `ulimit -v`)");
  base_ = static_cast<std::byte*>(base);
  madvise(base_, kFileSize, MADV_DONTDUMP);
  madvise(base_, kFileSize, MADV_DONTFORK);
}

MemoryFile::~MemoryFile() { munmap(base_, kFileSize); }

uint64_t& MemoryFile::left_in(Heap heap, unsigned gpu) {
  if (heap == Heap::Vram) return vram_left_.at(gpu);
  return heap == Heap::System ? system_left_ : unmetered_left_;
}

std::shared_ptr<const MemoryFile::Block> MemoryFile::allocate(uint64_t size, Heap heap,
                                                              unsigned gpu) {
  const std::lock_guard lock(mutex_);
  const auto range = size <= left_in(heap, gpu) ? ranges_.allocate(size) : std::nullopt;
  if (!range) return nullptr;
  left_in(heap, gpu) -= range->size();
  return std::shared_ptr<const Block>(new Block(*this, *range, heap, gpu));
}

uint64_t MemoryFile::available_vram(unsigned gpu) {
  const std::lock_guard lock(mutex_);
  return left_in(Heap::Vram, gpu);
}

uint64_t MemoryFile::share(const std::shared_ptr<const Block>& block) {
  const std::lock_guard lock(mutex_);
  shared_.emplace(block->name_, block);
  return block->name_;
}

std::shared_ptr<const MemoryFile::Block> MemoryFile::find_shared(uint64_t name) {
  const std::lock_guard lock(mutex_);
  const auto found = shared_.find(name);
  return found != shared_.end() ? found->second.lock() : nullptr;
}

MemoryFile::Block::~Block() {
  fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset(), size());
  const std::lock_guard lock(file_.mutex_);
  file_.shared_.erase(name_);
  file_.ranges_.release(range_);
  file_.left_in(heap_, gpu_) += size();
}

}  // namespace wavestep::vgpu
