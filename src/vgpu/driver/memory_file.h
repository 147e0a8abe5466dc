#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "support/address.h"
#include "support/unique_fd.h"
#include "vgpu/device/range_allocator.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {

/// The one file that holds all memory that the GPUs share with their clients. It has no name, is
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
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    uint64_t offset() const { return range_.begin; }
    uint64_t size() const { return range_.size(); }
    std::byte* data() const { return file_.base_ + offset(); }
    Heap heap() const { return heap_; }
    unsigned gpu() const { return gpu_; }

   private:
    friend class MemoryFile;
    Block(MemoryFile& file, AddressRange range, Heap heap, unsigned gpu)
        : file_(file), range_(range), heap_(heap), gpu_(gpu), name_(++file.last_name_) {}

    MemoryFile& file_;
    AddressRange range_;
    Heap heap_;
    unsigned gpu_;
    uint64_t name_;
  };

  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int fd() const { return fd_.get(); }
  uint64_t offset_of(const std::byte* data) const { return data - base_; }
  std::byte* doorbells() const { return base_ + kDoorbells.begin; }

  /// Null if the heap has too little left. Each GPU has a VRAM heap of its own.
  std::shared_ptr<const Block> allocate(uint64_t size, Heap heap, unsigned gpu = 0);
  uint64_t available_vram(unsigned gpu);

  /// Gives a name, which no other block will have, by which the block is found while it lives.
  uint64_t share(const std::shared_ptr<const Block>& block);
  std::shared_ptr<const Block> find_shared(uint64_t name);

 private:
  uint64_t& left_in(Heap heap, unsigned gpu);

  UniqueFd fd_;
  std::byte* base_ = nullptr;
  std::mutex mutex_;
  RangeAllocator ranges_;
  std::array<uint64_t, wire::kMaxGpus> vram_left_{};
  uint64_t system_left_;
  uint64_t unmetered_left_;
  std::map<uint64_t, std::weak_ptr<const Block>> shared_;
  uint64_t last_name_ = 0;
};

}  // namespace wavestep::vgpu
