#include "vgpu/driver/host_breakpoints.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "support/format.h"
#include "support/host_mappings.h"
#include "support/unique_fd.h"

namespace wavestep::vgpu {
namespace {

constexpr uint8_t kInt3 = 0xcc;

void restore_from_file(int memory, const HostMapping& code) {
  const UniqueFd file(open(code.name.c_str(), O_RDONLY | O_CLOEXEC));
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
  for (const HostMapping& mapping : host_mappings(process, true)) {
    const bool is_code = mapping.is_executable && !mapping.is_writable && !mapping.is_shared;
    if (is_code && mapping.has_own_pages && mapping.name.starts_with('/'))
      restore_from_file(memory.get(), mapping);
  }
}

}  // namespace wavestep::vgpu
