#include "engine/inspect/frameless_access.h"

#include "support/error.h"

namespace wavestep::engine {

void FramelessAccess::write_register(RegisterId /*id*/, ByteView /*value*/) {
  fail("No registers.");
}

size_t FramelessAccess::read_memory(Address address, ByteSpan out) {
  if (address.space != AddressSpace::Global && address.space != AddressSpace::Generic) return 0;
  if (process_ != nullptr) return process_->read_global(address.offset, out);
  // A position-independent file begins at zero, but a null pointer does not point to its header.
  if (file_ == nullptr || std::ranges::none_of(file_->sections(), [&](const auto& section) {
        return section.range.contains(address.offset);
      })) {
    return 0;
  }
  for (const symbols::Segment& segment : file_->segments()) {
    if (!segment.range.contains(address.offset)) continue;
    out = out.first(std::min<uint64_t>(out.size(), segment.range.end - address.offset));
    const ByteView stored = file_->bytes_at(address.offset);
    std::ranges::fill(out, std::byte{0});
    std::ranges::copy(stored.first(std::min(stored.size(), out.size())), out.begin());
    return out.size();
  }
  return 0;
}

size_t FramelessAccess::write_memory(Address address, ByteView data) {
  if (process_ == nullptr || address.space != AddressSpace::Global) return 0;
  return process_->write_global(address.offset, data);
}

}  // namespace wavestep::engine
