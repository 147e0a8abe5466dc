#include "vgpu/record/recorded_memory.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace wavestep::vgpu::record {
namespace {

using Author = Version::Author;

constexpr size_t kCacheLine = 64;

bool are_equal(const std::byte* one, const std::byte* other, size_t size = kPageSize) {
  return std::memcmp(one, other, size) == 0;
}

std::unique_ptr<PageImage> image_of(const std::byte* bytes) {
  return are_equal(bytes, kZeroPage.data()) ? nullptr : std::make_unique<PageImage>(bytes);
}

std::byte* in_place(const Region& region, uint64_t address) {
  const Window& window = region.mapping.window;
  return window.host != nullptr ? window.host + (address - window.range.begin) : nullptr;
}

template <class Word>
bool compare_and_swap(std::byte* real, uint64_t& expected, uint64_t wanted) {
  auto seen = static_cast<Word>(expected);
  const bool is_done = std::atomic_ref(*reinterpret_cast<Word*>(real))
                           .compare_exchange_strong(seen, static_cast<Word>(wanted));
  expected = seen;
  return is_done;
}

}  // namespace

Region* RecordedMemory::region_at(uint64_t address) {
  if (Region* const known = history_.live_region_at(address)) return known;
  if (const std::optional<Mapping> mapping = real_.mapping_at(address)) {
    return &history_.add_region(*mapping);
  }
  // With XNACK it is a gap between mappings, whose ends move. These pieces stay as they are.
  constexpr uint64_t kPiece = uint64_t{1} << 21;
  const std::optional<Window> gap = real_.translate(address);
  if (!gap) return nullptr;
  AddressRange range{std::max(gap->range.begin, address / kPiece * kPiece),
                     std::min(gap->range.end, address / kPiece * kPiece + kPiece)};
  for (uint64_t page = range.begin; page < range.end; page += kPageSize) {
    const Region* const neighbour = history_.live_region_at(page);
    if (neighbour != nullptr && page < address) range.begin = neighbour->range().end;
    if (neighbour != nullptr && page > address) range.end = page;
  }
  return &history_.add_region({.window = {range, nullptr, true}, .client_address = range.begin});
}

std::optional<Window> RecordedMemory::translate(uint64_t address) {
  if (std::optional<Window> window = private_window(address)) return window;
  const Region* const region = region_at(address);
  if (region == nullptr) return std::nullopt;
  return Window{region->range(), nullptr, region->mapping.window.writable};
}

// The window ends where the reach does, so a wave that goes further has to ask again.
std::optional<Window> RecordedMemory::private_window(uint64_t address) {
  for (PastDispatch* const dispatch : history_.running()) {
    const AddressRange all = dispatch->shape.private_memory;
    if (!all.contains(address)) continue;
    PrivateMemory& memory = dispatch->private_memory;
    const AddressRange own = wave_->private_memory;
    const uint64_t share = dispatch->shape.launch.private_bytes_per_wave();
    const uint64_t needed = own.contains(address) ? address - own.begin + 1 : share;
    if (needed > memory.reach) {
      memory.reach = std::min(std::bit_ceil(needed), share);
      revoke_windows();
    }
    if (memory.reach == share) return Window{all, memory.host, true};
    return Window{
        {own.begin, own.begin + memory.reach}, memory.host + (own.begin - all.begin), true};
  }
  return std::nullopt;
}

const std::byte* RecordedMemory::real_page(const Region& region, uint64_t address, Buffer& buffer) {
  if (const std::byte* const bytes = in_place(region, address)) return bytes;
  return real_.read_indirect(address, buffer) ? buffer.data() : nullptr;
}

Page* RecordedMemory::update(Region& region, uint64_t address, EpochNumber epoch) {
  Buffer buffer;
  const std::byte* const real = real_page(region, address, buffer);
  if (real == nullptr) return nullptr;
  const auto [entry, is_new] = region.pages.try_emplace(address);
  Page& page = entry->second;
  page.compared_in = history_.current().number;
  if (is_new) {
    history_.add_version(page, {epoch, Author::Unknown, image_of(real)});
    constexpr size_t kLongestRota = 4096;
    if (rota_.size() < kLongestRota && real != buffer.data()) rota_.push_back(address);
  } else if (!are_equal(real, page.latest().bytes())) {
    epoch = std::max({epoch, page.latest().epoch, history_.oldest().number});
    history_.add_version(page, {epoch, Author::Host, image_of(real)});
    history_.epoch(epoch).host_stores.push_back({&region, address});
  } else {
    return &page;
  }
  history_.touch(region, page, address);
  return &page;
}

// The host seldom stores to device memory under a kernel, and vector loads find that by themselves.
bool RecordedMemory::is_due_for_a_look(const Region& region, const Page& page) const {
  constexpr EpochNumber kEpochsBetweenLooks = 64;
  return !region.mapping.is_vram || page.compared_in < history_.running().back()->first_epoch ||
         history_.current().number - page.compared_in >= kEpochsBetweenLooks;
}

PagedMemory::Frame RecordedMemory::open(uint64_t address, bool for_writing) {
  history_.shrink_to(budget_);
  Region* const region = region_at(address);
  if (region == nullptr) return {};
  const EpochNumber epoch = history_.current().number;
  Page* page = region->find(address);
  if (page == nullptr || (page->opened_in != epoch && is_due_for_a_look(*region, *page))) {
    // What a dispatch finds in a page was most likely put there for it.
    const bool is_first_use =
        page == nullptr || std::max(page->compared_in, page->opened_in) < dispatch_->first_epoch;
    page = update(*region, address, is_first_use ? dispatch_->first_epoch : epoch);
    if (page == nullptr) return {};
  }
  page->opened_in = epoch;
  PageUse& use = history_.touch(*region, *page, address);
  if (for_writing && !std::exchange(use.is_written, true)) {
    history_.add_version(
        *page, {epoch + 1, Author::Waves, std::make_unique<PageImage>(page->latest().bytes())});
  }
  return {address, const_cast<std::byte*>(page->latest().bytes()), in_place(*region, address),
          use.is_written};
}

PageLender::Loan RecordedMemory::lend(uint64_t address, size_t size, Direction direction) {
  const Frame* const frame = frame_around(address, size, direction == Direction::Store);
  if (frame == nullptr || frame->real == nullptr) return {};
  constexpr size_t kPiece = 32;
  const Loan loan{frame->image + address % kPageSize, frame->real + address % kPageSize};
  // The next page is about to be compared as a whole, and its image most likely comes next too.
  for (size_t line = 0; line + kCacheLine <= size; line += kCacheLine) {
    __builtin_prefetch(loan.twin + kPageSize + line);
    __builtin_prefetch(loan.bytes + kPageSize + line);
  }
  if (direction == Direction::Store) return loan;
  // The commonest small loan is compared without a call.
  const bool is_current = size == kPiece ? are_equal(loan.bytes, loan.twin, kPiece)
                                         : are_equal(loan.bytes, loan.twin, size);
  return is_current ? loan : Loan{};
}

bool RecordedMemory::read_code(uint64_t address, ByteSpan out) {
  if (!read_indirect(address, out)) return false;
  region_at(address)->find(address)->is_code = true;
  return true;
}

bool RecordedMemory::take_inputs(const Addresses& addresses, unsigned size) {
  constexpr uint64_t kWorthComparingWhole = 1024;
  const AddressRange extent = extent_of(addresses, size);
  if (extent.size() <= kWorthComparingWhole) return take_inputs(extent.begin, extent.size());
  return each_run(addresses, size, [&](uint64_t address, unsigned, size_t lanes) {
    return take_inputs(address, lanes * size);
  });
}

bool RecordedMemory::take_inputs(uint64_t address, size_t size) {
  return size == each_part(address, size, [&](uint64_t at, size_t, size_t count) {
           const Frame* const frame = frame_at(at, false);
           if (frame == nullptr) return false;
           const size_t offset = at % kPageSize;
           if (frame->real != nullptr &&
               are_equal(frame->real + offset, frame->image + offset, count)) [[likely]] {
             return true;
           }
           Buffer buffer;
           const ByteSpan real = std::span(buffer).first(count);
           if (!real_.read_indirect(at, real)) return false;
           log_inputs(at, real);
           return true;
         });
}

/// `real` is a copy, and lies in one page.
void RecordedMemory::log_inputs(uint64_t address, ByteView real) {
  for (auto next = real.begin(); true;) {
    const std::byte* const image = frame_at(address, false)->image + address % kPageSize;
    const auto [begin, old] = std::mismatch(next, real.end(), image + (next - real.begin()));
    if (begin == real.end()) return;
    next = std::mismatch(begin, real.end(), old, std::not_equal_to()).first;
    Input input{access_number(), address + (begin - real.begin()), Bytes(begin, next),
                history_.current().end};
    write_images(input.address, input.bytes);
    constexpr size_t kSmallestBlock = 32;
    history_.charge(sizeof input + input.bytes.size() + kSmallestBlock);
    history_.current().inputs.push_back(std::move(input));
  }
}

bool RecordedMemory::publish(const Addresses& addresses, const Transfer& store) {
  const uint64_t lowest = addresses.origin + addresses.least;
  const Frame* const frame = frame_at(lowest, false);
  if (frame != nullptr && frame->real != nullptr) {
    std::byte* const origin = frame->real + lowest % kPageSize - addresses.least;
    moves_.store({.addresses = addresses, .origin = origin, .contended = true}, store);
    return true;
  }
  return each_run(addresses, store.size, [&](uint64_t address, unsigned, size_t lanes) {
    Buffer buffer;
    const ByteSpan data = std::span(buffer).first(lanes * store.size);
    return read_indirect(address, data) && publish(address, data);
  });
}

bool RecordedMemory::publish(uint64_t address, ByteView data) {
  return real_.write_indirect(address, data);
}

// The operation is done on the image, and the result swapped in if the real value is still the
// same. So it is atomic towards the host, and a replay needs only the values that it got wrong.
bool RecordedMemory::do_atomic(uint64_t address, unsigned lane, const Transfer& atomic) {
  const Frame* const opened = frame_at(address, true);
  if (opened == nullptr) return false;
  const Frame frame = *opened;
  const unsigned size = atomic.size;
  std::byte* const value = frame.image + address % kPageSize;
  if (frame.real == nullptr) {
    if (!take_inputs(address, size)) return false;
    apply(atomic, lane, value);
    return publish(address, {value, size});
  }

  // The result may take the place of an operand, which a second try needs.
  std::array<uint32_t, 2> registers{};
  const unsigned results = atomic.result != nullptr ? size / 4 : 0;
  for (unsigned i = 0; i < results; ++i) registers[i] = atomic.result[i][lane];
  for (std::byte* const real = frame.real + address % kPageSize; true;) {
    const uint64_t assumed = to_unsigned({value, size});
    apply(atomic, lane, value);
    uint64_t found = assumed;
    const uint64_t wanted = to_unsigned({value, size});
    if (size == 4 ? compare_and_swap<uint32_t>(real, found, wanted)
                  : compare_and_swap<uint64_t>(real, found, wanted)) {
      return true;
    }
    std::memcpy(value, &assumed, size);
    log_inputs(address, bytes_of(found).first(size));
    for (unsigned i = 0; i < results; ++i) atomic.result[i][lane] = registers[i];
  }
}

void RecordedMemory::look_for_host_stores(AddressRange range) {
  for (uint64_t address = page_of(range.begin); address < range.end; address += kPageSize) {
    Region* const region = history_.live_region_at(address);
    if (region != nullptr && region->find(address) != nullptr) {
      update(*region, address, history_.current().number);
    }
  }
}

void RecordedMemory::look_around() {
  constexpr size_t kPagesPerLook = 128;
  for (size_t left = std::min(rota_.size(), kPagesPerLook); left != 0; --left) {
    const uint64_t address = rota_.front();
    rota_.pop_front();
    Region* const region = history_.live_region_at(address);
    if (region == nullptr || region->find(address) == nullptr) continue;
    update(*region, address, history_.current().number);
    rota_.push_back(address);
  }
}

void RecordedMemory::keep_pages(AddressRange range) {
  for (uint64_t address = page_of(range.begin); address < range.end; address += kPageSize) {
    history_.shrink_to(budget_);
    Region* const region = region_at(address);
    if (region == nullptr) return;
    // The process's own pages are the host's, which is not rewound, until a wave uses them.
    if (region->mapping.window.host == nullptr && region->find(address) == nullptr) continue;
    if (Page* const page = update(*region, address, history_.current().number - 1)) {
      history_.touch(*region, *page, address);
    }
  }
}

void RecordedMemory::take_copied_pages(AddressRange range) {
  const EpochNumber epoch = history_.current().number;
  for (uint64_t address = page_of(range.begin); address < range.end; address += kPageSize) {
    history_.shrink_to(budget_);
    Region* const region = history_.live_region_at(address);
    if (region == nullptr) return;
    Page* const page = region->find(address);
    Buffer buffer;
    const std::byte* const real = page != nullptr ? real_page(*region, address, buffer) : nullptr;
    if (real == nullptr || are_equal(real, page->latest().bytes())) continue;
    if (Version& latest = page->latest(); latest.epoch == epoch && latest.image) {
      *latest.image = PageImage(real);  // An earlier row has made it.
    } else {
      history_.add_version(*page, {epoch, Author::Transfer, image_of(real)});
    }
  }
}

}  // namespace wavestep::vgpu::record
