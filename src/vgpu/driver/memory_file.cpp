#include "vgpu/driver/memory_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <utility>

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
      left_{kVramSize, system_memory_size(), kFileSize} {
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

MemoryFile::Block MemoryFile::allocate(uint64_t size, Heap heap) {
  const std::lock_guard lock(mutex_);
  Block block;
  if (const auto range = size <= left_in(heap) ? ranges_.allocate(size) : std::nullopt) {
    left_in(heap) -= range->size();
    block.file_ = this;
    block.range_ = *range;
    block.heap_ = heap;
  }
  return block;
}

uint64_t MemoryFile::available(Heap heap) {
  const std::lock_guard lock(mutex_);
  return left_in(heap);
}

MemoryFile::Block::~Block() {
  if (file_ == nullptr) return;
  fallocate(file_->fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset(), size());
  const std::lock_guard lock(file_->mutex_);
  file_->ranges_.release(range_);
  file_->left_in(heap_) += size();
}

void MemoryFile::Block::swap(Block& other) noexcept {
  std::swap(file_, other.file_);
  std::swap(range_, other.range_);
  std::swap(heap_, other.heap_);
}

}  // namespace wavestep::vgpu
