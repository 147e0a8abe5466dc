#include "target/core/dump_plan.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "support/format.h"
#include "support/unique_fd.h"
#include "target/core/notes.h"

namespace wavestep::target::core {
namespace {

using Ranges = std::vector<AddressRange>;

/// Shorter gaps are holes in the file. Longer ones end a segment, so that the file stays small even
/// when it is copied by a tool that fills holes.
constexpr uint64_t kLongestHole = uint64_t{1} << 16;

void append(Ranges& ranges, AddressRange range) {
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

/// The parts of a mapping under which its file has data.
Ranges data_in_file(AddressRange range, int file, uint64_t offset) {
  const auto seek = [&](uint64_t from, int what) {
    return lseek(file, static_cast<off_t>(from), what);
  };
  const uint64_t end = offset + range.size();
  Ranges data;
  for (uint64_t position = offset; position < end;) {
    const off_t first = seek(position, SEEK_DATA);
    if (first < 0) return errno == ENXIO ? data : Ranges{range};
    position = std::min(round_up(seek(first, SEEK_HOLE), kPageSize), end);
    if (position <= static_cast<uint64_t>(first)) break;
    append(data, AddressRange{first / kPageSize * kPageSize, position} + (range.begin - offset));
  }
  return data;
}

class Planner {
 public:
  explicit Planner(pid_t process)
      : process_(process),
        page_table_(open(strfmt("/proc/{}/pagemap", process).c_str(), O_RDONLY | O_CLOEXEC)) {}

  void add(const DeviceMemory& memory) {
    device_ranges_.emplace(memory.range.end, memory.range);
    add_segments(memory.range, PF_R | PF_W,
                 memory.file >= 0 ? data_in_file(memory.range, memory.file, memory.file_offset)
                                  : Ranges{memory.range});
  }

  /// After all the device's memory, which is left out here.
  void add(const HostMapping& mapping) {
    uint64_t begin = mapping.range.begin;
    for (auto taken = device_ranges_.upper_bound(begin);
         taken != device_ranges_.end() && taken->second.begin < mapping.range.end; ++taken) {
      add_part(mapping, {begin, taken->second.begin});
      begin = taken->second.end;
    }
    add_part(mapping, {begin, mapping.range.end});
  }

  std::vector<DumpSegment> finish() {
    std::ranges::sort(segments_, {}, &DumpSegment::range);
    return std::move(segments_);
  }

 private:
  void add_part(const HostMapping& mapping, AddressRange range) {
    if (range.empty()) return;
    const uint32_t rights =
        PF_R | (mapping.is_writable ? PF_W : 0) | (mapping.is_executable ? PF_X : 0);
    const uint64_t offset = mapping.file_offset + (range.begin - mapping.range.begin);
    const bool has_file = mapping.inode != 0;
    const bool has_lost_file = has_file && mapping.name.ends_with(" (deleted)");

    if (mapping.name.starts_with("/dev/dri/renderD") || mapping.name == "[vdso]") {
      return add_segments(range, rights, {range});
    }
    if (const UniqueFd memory =
            mapping.is_virtual_gpu_memory() ? open_mapped_file(mapping) : UniqueFd()) {
      // Scratch memory is kept only from Linux's cores, which would touch every page of it.
      add_segments(range, rights, data_in_file(range, memory.get(), offset));
    } else if (mapping.is_device || mapping.is_kept_from_cores ||
               (!mapping.is_readable && !has_lost_file)) {
      return;
    } else if (has_lost_file) {
      const UniqueFd file = mapping.has_own_pages ? UniqueFd() : open_mapped_file(mapping);
      add_segments(range, rights, file ? data_in_file(range, file.get(), offset) : Ranges{range});
    } else if (!has_file) {
      add_segments(range, rights, mapping.has_own_pages ? pages_in_use(range) : Ranges{});
    } else if (mapping.has_own_pages) {
      add_segments(range, rights, {range});
    } else if (offset == 0 && !mapping.is_shared) {
      // An ELF file's first page says which build it is.
      const AddressRange first_page{range.begin, range.begin + kPageSize};
      add_segments(first_page, rights, {first_page});
    }
  }

  void add_segments(AddressRange range, uint32_t rights, const Ranges& touched) {
    segments_.push_back({range, rights});
    for (const AddressRange& run : touched) {
      DumpSegment& last = segments_.back();
      if (run.begin - (last.range.begin + last.stored_size()) > kLongestHole) {
        last.range.end = run.begin;
        segments_.push_back({{run.begin, range.end}, rights});
      }
      segments_.back().touched.push_back(run);
    }
  }

  Ranges pages_in_use(AddressRange range) const {
    constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62, kBatch = 1 << 16;
    Ranges used;
    for (uint64_t page = range.begin; page < range.end;) {
      std::vector<uint64_t> entries(std::min(kBatch, (range.end - page) / kPageSize));
      const ByteSpan bytes = std::as_writable_bytes(std::span(entries));
      const auto place = static_cast<off_t>(page / kPageSize * sizeof(uint64_t));
      if (pread(page_table_.get(), bytes.data(), bytes.size(), place) != std::ssize(bytes)) {
        return {range};
      }
      for (const uint64_t entry : entries) {
        if ((entry & kPresentOrSwapped) != 0) append(used, {page, page + kPageSize});
        page += kPageSize;
      }
    }
    return used;
  }

  /// One that has no name any more can be reached while the process keeps it open.
  UniqueFd open_mapped_file(const HostMapping& mapping) const {
    std::error_code ignored;
    for (const auto& link :
         std::filesystem::directory_iterator(strfmt("/proc/{}/fd", process_), ignored)) {
      struct stat status{};
      if (std::filesystem::read_symlink(link, ignored) == mapping.name &&
          stat(link.path().c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
          status.st_ino == mapping.inode) {
        return UniqueFd(open(link.path().c_str(), O_RDONLY | O_CLOEXEC));
      }
    }
    return {};
  }

  pid_t process_;
  UniqueFd page_table_;
  std::map<uint64_t, AddressRange> device_ranges_;  ///< By their ends.
  std::vector<DumpSegment> segments_;
};

}  // namespace

std::vector<DumpSegment> plan_dump(pid_t process, std::span<const HostMapping> mappings,
                                   std::span<const DeviceMemory> device_memory) {
  Planner planner(process);
  for (const DeviceMemory& memory : device_memory) planner.add(memory);
  for (const HostMapping& mapping : mappings) planner.add(mapping);
  return planner.finish();
}

}  // namespace wavestep::target::core
