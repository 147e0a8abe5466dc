#include "target/core/core_memory.h"

#include <algorithm>

namespace wavestep::target::core {

void CoreMemory::add_core(const std::shared_ptr<const CoreFile>& core) {
  // Linux also stores nothing of memory that it has chosen to leave out, which may hold anything.
  const bool is_rest_zeros = core->find_note(kRemarksNote).has_value();
  for (const CoreFile::Segment& segment : core->segments()) {
    const uint64_t stored_end = segment.range.begin + segment.stored_size;
    fill_gaps_with(
        {.range = {segment.range.begin, stored_end}, .core = core, .offset = segment.offset});
    if (is_rest_zeros) fill_gaps_with({.range = {stored_end, segment.range.end}});
  }
}

void CoreMemory::add_file(AddressRange range, std::shared_ptr<const UniqueFd> file,
                          uint64_t offset) {
  fill_gaps_with({.range = range, .file = std::move(file), .offset = offset});
}

void CoreMemory::fill_gaps_with(Part part) {
  while (!part.range.empty()) {
    const auto next = parts_.upper_bound(part.range.begin);
    const AddressRange taken =
        next != parts_.end() ? next->second.range : AddressRange{part.range.end, part.range.end};
    Part gap = part;
    gap.range.end = std::min(part.range.end, taken.begin);
    if (!gap.range.empty()) parts_.emplace(gap.range.end, std::move(gap));
    part.offset += taken.end - part.range.begin;
    part.range.begin = taken.end;
  }
}

size_t CoreMemory::read(uint64_t address, ByteSpan out) const {
  size_t done = 0;
  for (auto next = parts_.upper_bound(address);
       done < out.size() && next != parts_.end() && next->second.range.contains(address + done);
       ++next) {
    const Part& part = next->second;
    const uint64_t offset = part.offset + (address + done - part.range.begin);
    const ByteSpan piece =
        out.subspan(done, std::min(out.size() - done, part.range.end - (address + done)));
    if (part.core) {
      done += part.core->read(offset, piece);
    } else if (part.file) {
      done += read_at(part.file->get(), offset, piece);
    } else {
      std::ranges::fill(piece, std::byte{});
      done += piece.size();
    }
  }
  return done;
}

}  // namespace wavestep::target::core
