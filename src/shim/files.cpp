// The device nodes and the sysfs files of the kernel driver. None exists on disk.

// The checked variants of open() are inline functions, which would collide with ours.
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

constexpr std::string_view kKfd = "/dev/kfd";

/// The number of the GPU whose render node this is.
std::optional<unsigned> gpu_at(std::string_view path) {
  constexpr std::string_view kPrefix = "/dev/dri/renderD";
  if (!path.starts_with(kPrefix)) return std::nullopt;
  unsigned minor = 0;
  const char* const end = std::from_chars(path.begin() + kPrefix.size(), path.end(), minor).ptr;
  const unsigned gpu = minor - wire::kRenderMinor;
  return end == path.end() && gpu < wire::kMaxGpus ? std::optional(gpu) : std::nullopt;
}

/// Hides from the compiler that the C library declares paths as never null: programs do pass null.
std::string_view view_of(const char* path) {
  const char* volatile const unknown = path;
  return unknown != nullptr ? path : "";
}

bool is_driver_sysfs(std::string_view path) {
  return path.starts_with("/sys/devices/virtual/kfd/") || path == "/sys/module/amdgpu/initstate";
}

bool ask_about(const Session& session, std::string_view path, wire::Message& message) {
  const int error = message.set_payload(path) ? session.ask(message) : ENAMETOOLONG;
  if (error != 0) errno = error;
  return error == 0;
}

int open_sysfs(const Session& session, std::string_view path) {
  wire::Message message{.verb = wire::Verb::ReadFile};
  if (!ask_about(session, path, message)) return -1;
  const int fd = memfd_create("sysfs", MFD_CLOEXEC);
  if (fd < 0 || pwrite(fd, message.payload.data(), message.size, 0) == message.size) return fd;
  close(fd);
  return -1;
}

/// What open(2) is to return, or nothing if the path is not the driver's.
std::optional<int> open_virtual(std::string_view path) {
  const std::optional<unsigned> gpu = gpu_at(path);
  const bool is_device = path == kKfd || gpu;
  const Session* const session = is_device || is_driver_sysfs(path) ? Session::open() : nullptr;
  if (session == nullptr) return std::nullopt;
  if (path == kKfd) {
    wire::Message message{
        .verb = wire::Verb::OpenKfd,
        .argument = reinterpret_cast<uintptr_t>(find_original("_amdgpu_r_debug"))};
    session->ask(message);
  }
  if (gpu) return session->open_render_node(*gpu);
  return is_device ? session->open_device() : open_sysfs(*session, path);
}

/// The listing of a folder in the topology. The runtime reads one at a time. Its DIR is a real one,
/// so that only reading and closing need to know.
struct Listing {
  std::atomic<DIR*> handle = nullptr;
  wire::Message names;
  size_t position = 0;
  dirent64 entry{};

  dirent64* next() {
    if (position >= names.size) return nullptr;
    const char* const name = &names.payload[position];
    position += std::strlen(name) + 1;
    entry.d_ino = position;
    std::snprintf(entry.d_name, sizeof entry.d_name, "%s", name);
    return &entry;
  }
};
constinit Listing listing;

}  // namespace

INTERPOSE int open(const char* path, int flags, ...) {
  static constinit Original<int(const char*, int, ...)> original("open");
  if (const std::optional<int> fd = open_virtual(view_of(path))) return *fd;
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return original(path, flags, mode);
}

INTERPOSE FILE* fopen(const char* path, const char* mode) {
  static constinit Original<FILE*(const char*, const char*)> original("fopen");
  const std::optional<int> fd = open_virtual(view_of(path));
  if (!fd) return original(path, mode);
  return *fd < 0 ? nullptr : fdopen(*fd, mode);
}

INTERPOSE DIR* opendir(const char* path) {
  static constinit Original<DIR*(const char*)> original("opendir");
  const Session* const session = is_driver_sysfs(view_of(path)) ? Session::open() : nullptr;
  if (session == nullptr) return original(path);
  wire::Message names{.verb = wire::Verb::ListFolder};
  if (!ask_about(*session, path, names)) return nullptr;

  DIR* const handle = original("/");
  if (DIR* none = nullptr;
      handle != nullptr && listing.handle.compare_exchange_strong(none, handle)) {
    listing.names = names;
    listing.position = 0;
    return handle;
  }
  if (handle != nullptr) closedir(handle);
  errno = EMFILE;
  return nullptr;
}

INTERPOSE dirent64* readdir64(DIR* folder) {
  static constinit Original<dirent64*(DIR*)> original("readdir64");
  return folder == listing.handle ? listing.next() : original(folder);
}

INTERPOSE int closedir(DIR* folder) {
  static constinit Original<int(DIR*)> original("closedir");
  DIR* expected = folder;
  listing.handle.compare_exchange_strong(expected, nullptr);
  return original(folder);
}

// On x86-64 the C library, too, gives each of these functions two names.
INTERPOSE [[gnu::alias("open")]] int open64(const char* path, int flags, ...);
INTERPOSE [[gnu::alias("fopen")]] FILE* fopen64(const char* path, const char* mode);
INTERPOSE dirent* readdir(DIR* folder) { return reinterpret_cast<dirent*>(readdir64(folder)); }

// This is how rocminfo 5 asks whether the driver is loaded.
INTERPOSE FILE* popen(const char* command, const char* mode) {
  static constinit Original<FILE*(const char*, const char*)> original("popen");
  const bool seeks_driver = view_of(command) == "lsmod | grep amdgpu" && Session::open() != nullptr;
  return original(seeks_driver ? "echo amdgpu" : command, mode);
}

}  // namespace wavestep::shim
