// Where page images come from.

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <new>
#include <utility>

#include "vgpu/record/pages.h"

namespace wavestep::vgpu::record {
namespace {

/// A huge page, which takes one fault in place of 512.
constexpr size_t kSlabSize = size_t{2} << 20, kPagesPerSlab = kSlabSize / kPageSize;

void* map_slab() {
  void* const slab =
      mmap(nullptr, kSlabSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slab == MAP_FAILED) throw std::bad_alloc();
  madvise(slab, kSlabSize, MADV_HUGEPAGE);
  return slab;
}

class PagePool {
 public:
  void* take() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) add_slab();
    void* const page = spare_.back();
    spare_.pop_back();
    released_ = std::min(released_, spare_.size());
    return page;
  }

  void give_back(void* page) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(page);
    if (spare_.size() != slabs_.size() * kPagesPerSlab) return;
    for (void* const slab : std::exchange(slabs_, {})) munmap(slab, kSlabSize);
    if (next_slab_.valid()) munmap(next_slab_.get(), kSlabSize);
    spare_.clear();
    released_ = 0;
  }

  void release_all_but(size_t kept) {
    const std::lock_guard lock(mutex_);
    for (; released_ + kept < spare_.size(); ++released_)
      madvise(spare_[released_], kPageSize, MADV_DONTNEED);
  }

 private:
  /// Fewer are not worth a thread, nor a slab that may never be used.
  static constexpr size_t kSlabsBeforeHelp = 8;

  void add_slab() {
    void* const slab = next_slab_.valid() ? next_slab_.get() : map_slab();
    // Fresh memory costs more than the copy into it, and recorded waves leave a core idle.
    if (slabs_.size() >= kSlabsBeforeHelp) {
      next_slab_ = std::async([] {
        void* const next = map_slab();
        madvise(next, kSlabSize, MADV_POPULATE_WRITE);
        return next;
      });
    }
    slabs_.push_back(slab);
    for (size_t page = kPagesPerSlab; page-- != 0;)
      spare_.push_back(static_cast<std::byte*>(slab) + page * kPageSize);
  }

  std::mutex mutex_;
  std::vector<void*> slabs_;
  std::future<void*> next_slab_;
  std::vector<void*> spare_;
  size_t released_ = 0;  ///< The first of those take no memory.
};

PagePool pool;

}  // namespace

void release_spare_memory(size_t kept) {
  pool.release_all_but(kept / kPageSize);
  malloc_trim(0);
}

void* PageImage::operator new(size_t /*size*/) { return pool.take(); }

void PageImage::operator delete(void* image) { pool.give_back(image); }

}  // namespace wavestep::vgpu::record
