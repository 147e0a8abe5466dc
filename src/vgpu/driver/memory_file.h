#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "support/address.h"
#include "support/unique_fd.h"
#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {

/// The one file that holds all memory that the GPU shares with its clients. It has no name, is
/// mapped here whole, and only the pages that were touched exist. Any thread may use it.
class MemoryFile {
 public:
  enum class Heap { Vram, System, Unmetered };

  /// Nobody reads the doorbells, so all processes share their page. It is at offset 0, since the
  /// thunk of ROCm 5.2 needs a multiple of 4 GiB.
  static constexpr AddressRange kDoorbells{0, 2 * kPageSize};

  /// Owns a part of the file, which starts as zeros.
  class Block {
   public:
    Block() = default;
    Block(Block&& other) noexcept { swap(other); }
    Block& operator=(Block other) noexcept {
      swap(other);
      return *this;
    }
    ~Block();

    explicit operator bool() const { return file_ != nullptr; }
    uint64_t offset() const { return range_.begin; }
    uint64_t size() const { return range_.size(); }
    std::byte* data() const { return file_->base_ + offset(); }

   private:
    friend class MemoryFile;
    void swap(Block& other) noexcept;

    MemoryFile* file_ = nullptr;
    AddressRange range_;
    Heap heap_ = Heap::Unmetered;
  };

  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int fd() const { return fd_.get(); }
  std::byte* doorbells() const { return base_ + kDoorbells.begin; }

  /// Empty if the heap has too little left.
  Block allocate(uint64_t size, Heap heap);
  uint64_t available(Heap heap);

 private:
  uint64_t& left_in(Heap heap) { return left_[static_cast<size_t>(heap)]; }

  UniqueFd fd_;
  std::byte* base_ = nullptr;
  std::mutex mutex_;
  RangeAllocator ranges_;
  std::array<uint64_t, 3> left_;
};

}  // namespace wavestep::vgpu
