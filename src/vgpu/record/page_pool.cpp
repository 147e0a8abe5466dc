// Where page images come from.

#include <sys/mman.h>

#include <mutex>
#include <new>
#include <utility>

#include "vgpu/record/pages.h"

namespace wavestep::vgpu::record {
namespace {

class PagePool {
 public:
  void* take() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) add_slab();
    void* const page = spare_.back();
    spare_.pop_back();
    return page;
  }

  void give_back(void* page) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(page);
    if (spare_.size() != slabs_.size() * kPagesPerSlab) return;
    for (void* const slab : std::exchange(slabs_, {})) munmap(slab, kSlabSize);
    spare_.clear();
  }

 private:
  /// A huge page, which takes one fault in place of 512.
  static constexpr size_t kSlabSize = size_t{2} << 20, kPagesPerSlab = kSlabSize / kPageSize;

  void add_slab() {
    void* const slab =
        mmap(nullptr, kSlabSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED) throw std::bad_alloc();
    madvise(slab, kSlabSize, MADV_HUGEPAGE);
    slabs_.push_back(slab);
    for (size_t page = kPagesPerSlab; page-- != 0;)
      spare_.push_back(static_cast<std::byte*>(slab) + page * kPageSize);
  }

  std::mutex mutex_;
  std::vector<void*> slabs_;
  std::vector<void*> spare_;
};

PagePool pool;

}  // namespace

void* PageImage::operator new(size_t /*size*/) { return pool.take(); }

void PageImage::operator delete(void* image) { pool.give_back(image); }

}  // namespace wavestep::vgpu::record
