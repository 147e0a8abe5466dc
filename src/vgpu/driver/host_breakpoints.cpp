#include "vgpu/driver/host_breakpoints.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <string>
#include <tuple>

#include "support/address.h"
#include "support/format.h"
#include "support/unique_fd.h"

namespace wavestep::vgpu {
namespace {

constexpr uint8_t kInt3 = 0xcc;

struct Code {
  AddressRange range;
  uint64_t file_offset = 0;
  std::string path;
};

void restore_from_file(int memory, const Code& code) {
  const UniqueFd file(open(code.path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<uint8_t, 4096> mapped{}, original{};
  for (uint64_t done = 0; done < code.range.size(); done += mapped.size()) {
    const auto address = static_cast<off_t>(code.range.begin + done);
    const auto offset = static_cast<off_t>(code.file_offset + done);
    const ssize_t size = std::min(pread(memory, mapped.data(), mapped.size(), address),
                                  pread(file.get(), original.data(), original.size(), offset));
    if (size <= 0) return;
    for (ssize_t i = 0; i < size; ++i) {
      if (mapped[i] != kInt3 || original[i] == kInt3) continue;
      std::ignore = pwrite(memory, &original[i], 1, address + i);
    }
  }
}

}  // namespace

void remove_host_breakpoints(pid_t process) {
  const UniqueFd memory(open(strfmt("/proc/{}/mem", process).c_str(), O_RDWR | O_CLOEXEC));
  std::ifstream mappings(strfmt("/proc/{}/smaps", process));
  Code code;
  for (std::string line; std::getline(mappings, line);) {
    Code next;
    uint64_t changed = 0;
    int path = 0;
    // A page of a file that has been written to counts as anonymous.
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " r-xp %" SCNx64 " %*s %*s %n",
                    &next.range.begin, &next.range.end, &next.file_offset, &path) == 3) {
      next.path = line.substr(path);
      code = next;
    } else if (std::sscanf(line.c_str(), "Anonymous: %" SCNu64, &changed) == 1) {
      if (changed != 0 && code.path.starts_with('/')) restore_from_file(memory.get(), code);
      code = {};
    }
  }
}

}  // namespace wavestep::vgpu
