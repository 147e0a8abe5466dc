#include "target/core/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace wavestep::target::core {
namespace {

/// Against sizes in a damaged file, whose holes may make it seem as large as they say.
constexpr uint64_t kMaxNoteBytes = uint64_t{1} << 30, kMaxSegments = 1 << 22;
constexpr uint64_t kMaxFileSize = uint64_t{1} << 48;

bool is_possible(const Elf64_Phdr& header) {
  if (header.p_offset > kMaxFileSize || header.p_filesz > kMaxFileSize) return false;
  return header.p_type != PT_LOAD ||
         (header.p_filesz <= header.p_memsz && header.p_memsz <= ~header.p_vaddr);
}

}  // namespace

UniqueFd open_regular_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_with_errno(path);
  if (!S_ISREG(status.st_mode)) fail("\"{}\" is not a regular file.", path);
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_with_errno(path);
  return file;
}

size_t read_at(int file, uint64_t offset, ByteSpan out) {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(file, &out[done], out.size() - done, static_cast<off_t>(offset + done)));
    if (count <= 0) break;
    done += count;
  }
  return done;
}

CoreFile::CoreFile(const std::string& path)
    : path_(path), file_(open_regular_file(path)), size_(lseek(file_.get(), 0, SEEK_END)) {
  Elf64_Ehdr header{};
  const size_t count = read(0, writable_bytes_of(header));
  if (count == 0) fail("\"{}\" is not a core file: it is empty.", path);
  if (std::memcmp(header.e_ident, ELFMAG, std::min<size_t>(count, SELFMAG)) != 0) {
    fail(
        "\"{}\" is not a core file, or is corrupt: it has no ELF header. If it is compressed, "
        "decompress it.",
        path);
  }
  if (count < sizeof header)
    fail("The core file {} is truncated: it has only {} bytes.", path, count);
  if (header.e_type != ET_CORE) fail("\"{}\" is an ELF file, but not a core file.", path);
  is_gpu_only_ = header.e_machine == EM_AMDGPU;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || (header.e_machine != EM_X86_64 && !is_gpu_only_)) {
    fail("The core file {} is not from an x86-64 process.", path);
  }
  if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phoff > kMaxFileSize) {
    fail("The core file {} is corrupt: its ELF header is impossible.", path);
  }

  uint64_t segments = header.e_phnum;
  if (segments == PN_XNUM) {
    // Linux puts the true count at the very end, where it is the first thing to be lost.
    const auto first = read_table<Elf64_Shdr>(header.e_shoff, 1);
    if (!first.empty()) segments = std::min<uint64_t>(first.front().sh_info, kMaxSegments);
  }
  read_segments(header.e_phoff, segments);
}

template <class T>
std::vector<T> CoreFile::read_table(uint64_t offset, uint64_t count) const {
  std::vector<T> table(std::min(count, (size_ - std::min(offset, size_)) / sizeof(T)));
  table.resize(read(offset, std::as_writable_bytes(std::span(table))) / sizeof(T));
  return table;
}

void CoreFile::read_segments(uint64_t offset, uint64_t count) {
  uint64_t whole_size = offset + count * sizeof(Elf64_Phdr);
  uint64_t note_bytes = 0;
  for (const Elf64_Phdr& header : read_table<Elf64_Phdr>(offset, count)) {
    const bool is_note = header.p_type == PT_NOTE;
    // The runtime leaves its remaining headers empty when it reaches the limit on a core's size.
    if (header.p_type == PT_NULL && is_gpu_only_) {
      damage_ =
          strfmt("The core file {} is truncated: it reached the limit of \"ulimit -c\".", path_);
    } else if (!is_possible(header) || (!is_note && header.p_type != PT_LOAD) ||
               (is_note && note_bytes + header.p_filesz > kMaxNoteBytes)) {
      note_corruption("a program header is impossible");
      continue;
    } else if (is_note) {
      note_bytes += header.p_filesz;
      const Bytes& bytes =
          note_segments_.emplace_back(read_table<std::byte>(header.p_offset, header.p_filesz));
      if (!parse_notes(bytes, notes_) && bytes.size() == header.p_filesz) {
        note_corruption("its notes are garbled");
      }
    } else if (header.p_memsz != 0) {
      segments_.push_back({AddressRange{0, header.p_memsz} + header.p_vaddr, header.p_flags,
                           header.p_offset, header.p_filesz});
    }
    if (header.p_filesz != 0) whole_size = std::max(whole_size, header.p_offset + header.p_filesz);
  }
  std::ranges::sort(segments_, {}, &Segment::range);
  if (whole_size > size_ && !damage_) {
    damage_ = strfmt("The core file {} is truncated: it has {} of its {} bytes.", path_, size_,
                     whole_size);
  }
}

void CoreFile::note_corruption(std::string_view what) {
  if (!damage_) damage_ = strfmt("The core file {} is corrupt: {}.", path_, what);
}

std::optional<ByteView> CoreFile::find_note(NoteKind kind) const {
  const auto note = std::ranges::find(notes_, kind, &Note::kind);
  return note != notes_.end() ? std::optional(note->contents) : std::nullopt;
}

size_t CoreFile::read(uint64_t offset, ByteSpan out) const {
  return read_at(file_.get(), offset, out);
}

}  // namespace wavestep::target::core
