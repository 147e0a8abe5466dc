#include "vgpu/debug_trap/library_route.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <map>
#include <string_view>

#include "context_save/registers.h"
#include "support/error.h"
#include "support/text.h"
#include "vgpu/debug_trap/driver_client.h"
#include "vgpu/debug_trap/import_table.h"

namespace wavestep::vgpu {
namespace {

/// What the library has open. It is not reentrant, so neither is this.
struct Files {
  int kfd = -1;
  std::map<int, pid_t> memories;  ///< /proc/PID/mem
  std::map<pid_t, DriverClient> clients;

  DriverClient& client(pid_t process) {
    return clients.try_emplace(process, process).first->second;
  }
};

Files* files = nullptr;

int routed_open(const char* path, int flags, mode_t mode) {
  if (std::string_view(path) == "/dev/kfd") return files->kfd = open("/dev/null", flags);
  const int fd = open(path, flags, mode);
  constexpr std::string_view kHead = "/proc/", kTail = "/mem";
  std::string_view name = path;
  if (fd >= 0 && name.starts_with(kHead) && name.substr(kHead.size()).ends_with(kTail)) {
    name = name.substr(kHead.size(), name.size() - kHead.size() - kTail.size());
    if (const std::optional<pid_t> process = parse_decimal<pid_t>(name))
      files->memories[fd] = *process;
  }
  return fd;
}

int routed_close(int fd) {
  if (const auto memory = files->memories.extract(fd)) files->clients.erase(memory.mapped());
  if (fd == files->kfd) {
    files->kfd = -1;
    files->clients.clear();
  }
  return close(fd);
}

int routed_ioctl(int fd, unsigned long command, void* argument) {
  if (fd != files->kfd) return ioctl(fd, command, argument);
  int result = -EINVAL;
  if (command == AMDKFD_IOC_GET_VERSION) {
    *static_cast<kfd_ioctl_get_version_args*>(argument) = wire::kKfdVersion;
    result = 0;
  } else if (command == wire::kDebugTrap) {
    auto& arguments = *static_cast<wire::DebugTrapArguments*>(argument);
    result = files->client(static_cast<pid_t>(arguments.pid)).debug_trap(arguments);
  }
  if (result < 0) errno = -result;
  return result < 0 ? -1 : result;
}

ssize_t routed_pwrite(int fd, const void* data, size_t size, off_t offset) {
  const auto memory = files->memories.find(fd);
  if (memory == files->memories.end()) return pwrite(fd, data, size, offset);
  return LibraryRoute::pwrite(memory->second, fd, data, size, offset);
}

}  // namespace

bool is_on_virtual_driver(pid_t process) { return driver_of(process).has_value(); }

struct LibraryRoute::State {
  Files files;
  ImportTable imports;
};

LibraryRoute::LibraryRoute(void* library) : state_(new State{.imports = ImportTable(library)}) {
  invariant(files == nullptr, "one library is routed at a time");
  const auto rebind = [&](std::string_view name, auto* function) {
    // A build with large-file support has other names for the same.
    const bool has_plain = state_->imports.rebind(name, reinterpret_cast<void*>(function));
    return state_->imports.rebind(strfmt("{}64", name), reinterpret_cast<void*>(function)) ||
           has_plain;
  };
  if (!rebind("open", routed_open) || !rebind("close", routed_close) ||
      !rebind("ioctl", routed_ioctl)) {
    fail("This build of amd-dbgapi cannot be led to the virtual GPU's driver.");
  }
  rebind("pwrite", routed_pwrite);  // Later versions leave memory to their client.
  files = &state_->files;
}

int LibraryRoute::ioctl(unsigned long command, void* argument) {
  invariant(files != nullptr, "a library is routed");
  return routed_ioctl(files->kfd, command, argument);
}

ssize_t LibraryRoute::pwrite(pid_t process, int memory, const void* data, size_t size,
                             off_t offset) {
  invariant(files != nullptr, "a library is routed");
  DriverClient& client = files->client(process);
  const uint64_t address = offset;
  // The driver is to see breakpoints come and go. It is also the only way into memory that the
  // process has mapped with no access, as it has all VRAM behind a small BAR.
  const bool may_be_breakpoint = size == context_save::kTrapSize;
  ssize_t written = may_be_breakpoint ? -1 : ::pwrite(memory, data, size, offset);
  if (written < 0) {
    written = static_cast<ssize_t>(
        client.write_gpu_memory(address, {static_cast<const std::byte*>(data), size}));
  }
  if (written == 0) written = ::pwrite(memory, data, size, offset);
  if (written > 0) client.note_write({address, address + written});
  return written;
}

LibraryRoute::~LibraryRoute() { files = nullptr; }

}  // namespace wavestep::vgpu
