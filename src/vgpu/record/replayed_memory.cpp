#include "vgpu/record/replayed_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace wavestep::vgpu::record {

void ReplayedMemory::Unmapper::operator()(std::byte* start) const { munmap(start, size); }

void ReplayedMemory::load(const Epoch& epoch) {
  begin_epoch();
  revoke_windows();
  epoch_ = &epoch;
  next_input_ = 0;
  regions_.clear();
  written_.clear();
  stacks_.clear();
  for (const PastDispatch* dispatch : epoch.dispatches) {
    const size_t size = dispatch->shape.private_memory.size();
    if (size == 0) continue;
    void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) fail_with_errno("Cannot make room for the private memory of a replay");
    stacks_.try_emplace(dispatch->shape.id, static_cast<std::byte*>(start), Unmapper{size});
  }
}

PrivateMemory ReplayedMemory::private_memory(const PastDispatch& dispatch) const {
  const auto found = stacks_.find(dispatch.shape.id);
  if (found == stacks_.end()) return {};
  return {found->second.get(), dispatch.private_memory.reach};
}

Region* ReplayedMemory::region_at(uint64_t address) {
  for (Region* const region : regions_) {
    if (region->range().contains(address)) return region;
  }
  Region* const region = history_.region_at(address, epoch_->number);
  return region != nullptr ? regions_.emplace_back(region) : nullptr;
}

std::optional<Window> ReplayedMemory::translate(uint64_t address) {
  // One dispatch may take over the memory of another, but only with a new epoch.
  for (const PastDispatch* dispatch : epoch_->dispatches) {
    const AddressRange range = dispatch->shape.private_memory;
    if (range.contains(address)) return Window{range, private_memory(*dispatch).host, true};
  }
  const Region* const region = region_at(address);
  if (region == nullptr) return std::nullopt;
  return Window{region->range(), nullptr, region->mapping.window.writable};
}

const std::byte* ReplayedMemory::image_at(uint64_t address) {
  if (const auto own = written_.find(page_of(address)); own != written_.end()) {
    return own->second->data();
  }
  Region* const region = region_at(address);
  const Page* const page = region != nullptr ? region->find(address) : nullptr;
  return page != nullptr ? page->at(epoch_->number).bytes() : nullptr;
}

PagedMemory::Frame ReplayedMemory::open(uint64_t address, bool for_writing) {
  const std::byte* const image = image_at(address);
  if (image == nullptr) return {};
  if (!for_writing) return {address, const_cast<std::byte*>(image)};
  std::unique_ptr<PageImage>& own = written_[address];
  if (!own) own = std::make_unique<PageImage>(image);
  return {.address = address, .image = own->data(), .is_writable = true};
}

PageLender::Loan ReplayedMemory::lend(uint64_t address, size_t size, Direction direction) {
  const std::vector<Input>& inputs = epoch_->inputs;
  if (next_input_ < inputs.size() && inputs[next_input_].access == access_number() + 1) return {};
  const Frame* const frame = frame_around(address, size, direction == Direction::Store);
  return {frame != nullptr ? frame->image + address % kPageSize : nullptr};
}

bool ReplayedMemory::take_inputs() {
  const std::vector<Input>& inputs = epoch_->inputs;
  for (; next_input_ < inputs.size() && inputs[next_input_].access == access_number();
       ++next_input_) {
    if (!write_images(inputs[next_input_].address, inputs[next_input_].bytes)) return false;
  }
  return true;
}

bool ReplayedMemory::do_atomic(uint64_t address, unsigned lane, const Transfer& atomic) {
  const Frame* const frame = take_inputs() ? frame_at(address, true) : nullptr;
  if (frame != nullptr) apply(atomic, lane, frame->image + address % kPageSize);
  return frame != nullptr;
}

size_t ReplayedMemory::read(uint64_t address, ByteSpan out) {
  return each_part(address, out.size(), [&](uint64_t at, size_t done, size_t count) {
    const ByteSpan part = out.subspan(done, count);
    const std::byte* const image = image_at(at);
    if (image == nullptr) return read_unknown(at, part) == count;
    std::memcpy(part.data(), image + at % kPageSize, count);
    return true;
  });
}

// The GPU has not changed such a page, so it is as it was unless the host has.
size_t ReplayedMemory::read_unknown(uint64_t address, ByteSpan out) {
  if (const Region* const region = region_at(address)) {
    return region->gone_in == kNever ? real_.read(address, out) : 0;
  }
  for (const Mapping& registered : real_.registered()) {
    const uint64_t offset = address - registered.client_address;
    const AddressRange range = registered.window.range;
    if (offset < range.size() && !range.contains(address)) return read(range.begin + offset, out);
  }
  return real_.read(address, out);
}

std::optional<uint64_t> ReplayedMemory::find_wrong_page() {
  for (const PageUse& use : epoch_->touches) {
    if (!use.is_written) continue;
    const std::span<const Version> versions = use.region->find(use.address)->versions();
    const Version& after = *std::ranges::upper_bound(versions, epoch_->number, {}, &Version::epoch);
    if (std::memcmp(after.bytes(), image_at(use.address), kPageSize) != 0) return use.address;
  }
  return std::nullopt;
}

}  // namespace wavestep::vgpu::record
