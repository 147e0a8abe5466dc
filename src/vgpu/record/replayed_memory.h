#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "vgpu/record/history.h"
#include "vgpu/record/paged_memory.h"

namespace wavestep::vgpu::record {

/// Memory in the course of one epoch: the versions with which that began, and copies of the pages
/// that the replay has written since. It never changes the history or the real memory.
class ReplayedMemory final : public PagedMemory {
 public:
  ReplayedMemory(History& history, MemoryMap& real) : history_(history), real_(real) {}

  std::optional<Window> translate(uint64_t address) override;

  void load(const Epoch& epoch);
  /// Stands in for that of one of the epoch's dispatches.
  PrivateMemory private_memory(const PastDispatch& dispatch) const;
  size_t inputs_taken() const { return next_input_; }

  /// For a debugger, so also where no wave has been. Gives the number of bytes read.
  size_t read(uint64_t address, ByteSpan out);
  /// At the end of the epoch: a page that is not as the recording has it.
  std::optional<uint64_t> find_wrong_page();

 private:
  struct Unmapper {
    size_t size;
    void operator()(std::byte* start) const;
  };

  Frame open(uint64_t address, bool for_writing) override;
  Loan lend(uint64_t address, size_t size, Direction direction) override;
  bool take_inputs(const Addresses& /*addresses*/, unsigned /*size*/) override {
    return take_inputs();
  }
  bool do_atomic(uint64_t address, unsigned lane, const Transfer& atomic) override;

  bool take_inputs();
  Region* region_at(uint64_t address);
  /// Null unless the recording knows the page.
  const std::byte* image_at(uint64_t address);
  size_t read_unknown(uint64_t address, ByteSpan out);

  History& history_;
  MemoryMap& real_;
  const Epoch* epoch_ = nullptr;
  size_t next_input_ = 0;
  std::vector<Region*> regions_;  ///< Those that it has come across in this epoch.
  std::unordered_map<uint64_t, std::unique_ptr<PageImage>> written_;
  std::map<uint64_t, std::unique_ptr<std::byte, Unmapper>> stacks_;  ///< By dispatch.
};

}  // namespace wavestep::vgpu::record
