#include "target/core/output_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/error.h"
#include "target/core/notes.h"

namespace wavestep::target::core {
namespace {

bool is_program(const std::string& path) {
  Elf64_Ehdr header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type != ET_CORE;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), partial_path_(path_ + ".partial-XXXXXX") {
  // The rename would put the core in the place of a device.
  if (struct stat status{}; stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    fail("Cannot write the core file {}: it exists and is not a regular file.", path_);
  }
  if (is_program(path_)) fail("Cannot write the core file {}: it would replace a program.", path_);
  file_.reset(mkostemp(partial_path_.data(), O_CLOEXEC));
  check(static_cast<bool>(file_));
}

OutputFile::~OutputFile() {
  if (file_) unlink(partial_path_.c_str());
}

void OutputFile::check(bool has_succeeded) const {
  if (has_succeeded) return;
  const int error = errno;
  fail("Cannot write the core file {}: {}{}.", path_, std::strerror(error),
       error == ENOSPC ? " (the disk is full)" : "");
}

void OutputFile::set_size(uint64_t size) {
  // Linux would answer with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    fail(
        "Cannot write the core file {}: File too large (it has {} bytes, and \"ulimit -f\" allows "
        "{}).",
        path_, size, limit.rlim_cur);
  }
  check(ftruncate(file_.get(), static_cast<off_t>(size)) == 0);
}

void OutputFile::write(uint64_t offset, ByteView bytes) {
  static constexpr std::array<std::byte, kPageSize> kZeros{};
  size_t begin = 0;
  for (size_t page = 0; page < bytes.size(); page += kPageSize) {
    const size_t size = std::min(kPageSize, bytes.size() - page);
    if (std::memcmp(&bytes[page], kZeros.data(), size) != 0) continue;
    write_all(offset + begin, bytes.subspan(begin, page - begin));
    begin = page + size;
  }
  write_all(offset + begin, bytes.subspan(begin));
}

void OutputFile::write_all(uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    check(count > 0);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void OutputFile::finish() {
  // Some file systems find out only now that they have no room.
  check(fdatasync(file_.get()) == 0 || errno == EINVAL);
  check(std::rename(partial_path_.c_str(), path_.c_str()) == 0);
  file_.reset();
}

}  // namespace wavestep::target::core
