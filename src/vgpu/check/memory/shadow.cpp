#include "vgpu/check/memory/shadow.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

namespace wavestep::vgpu {
namespace {

/// Less than this is not worth pages of its own.
constexpr size_t kLeastMapped = 128 << 10;

void* allocate_zeros(size_t size) {
  void* const memory = size < kLeastMapped
                           ? std::calloc(size + 1, 1)
                           : mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == nullptr || memory == MAP_FAILED) throw std::bad_alloc();
  if (size >= kLeastMapped) madvise(memory, size, MADV_NOHUGEPAGE);
  return memory;
}

}  // namespace

Shadow::Shadow(uint64_t size)
    : size_(size),
      whole_(static_cast<uint64_t*>(allocate_zeros(storage_size()))),
      partly_(reinterpret_cast<uint8_t*>(whole_) + bitmap_size()) {}

Shadow::~Shadow() {
  if (storage_size() < kLeastMapped) {
    std::free(whole_);
  } else {
    munmap(whole_, storage_size());
  }
}

void Shadow::clear() {
  std::memset(whole_, 0, has_partly_written_ ? storage_size() : bitmap_size());
  has_partly_written_.store(false, std::memory_order_relaxed);
}

uint32_t Shadow::unwritten(uint64_t offset, unsigned count) const {
  if (is_written({offset, offset + count})) return 0;
  const bool has_parts = has_partly_written_;
  uint32_t bits = 0;
  for (unsigned i = 0; i < count; ++i) {
    const uint64_t at = offset + i;
    if ((load(whole_[at / 64]) >> at % 64 & 1) != 0) continue;
    bits |= (has_parts ? ~partly_[at] & 0xffU : 0xffU) << 8 * i;
  }
  return bits;
}

void Shadow::set_unwritten(uint64_t offset, unsigned count, uint32_t bits) {
  for (uint64_t at = offset; at < offset + count; ++at, bits >>= 8) {
    const uint8_t written = ~bits;
    if (written == 0xff) {
      write({at, at + 1});
      continue;
    }
    if (written != 0 && !has_partly_written_) has_partly_written_ = true;
    if (has_partly_written_ && partly_[at] != written) partly_[at] = written;
    const uint64_t bit = uint64_t{1} << at % 64;
    if ((load(whole_[at / 64]) & bit) != 0) std::atomic_ref(whole_[at / 64]).fetch_and(~bit);
  }
}

}  // namespace wavestep::vgpu
