// Preloaded in front of the shim, this makes the real runtime (ROCm 6.2 or later) write its
// gpucore.PID, as it does on hardware. It shows the runtime a driver that writes no cores itself,
// whose snapshots are those in the core $SNAPSHOTS, and GPU memory under a render node's name.

#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace {

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// From the kernel's kfd_ioctl.h.
constexpr unsigned kRuntimeEnable = 0x25, kDebugTrap = 0x26;
enum Operation : uint32_t { Enable = 0, QueueSnapshot = 13, DeviceSnapshot = 14 };
struct RuntimeEnable {
  uint64_t r_debug;
  uint32_t mode_mask, capabilities_mask;
};
struct DebugTrap {
  uint32_t pid;
  Operation operation;
  uint64_t exception_mask;
  char* buffer;
  uint32_t count, entry_size;
};

struct Note {
  uint64_t version, driver_version, runtime_size;
  uint32_t devices, device_size, queues, queue_size;
};

void answer(DebugTrap& request) {
  std::string core(1 << 20, '\0');
  std::ifstream(std::getenv("SNAPSHOTS")).read(core.data(), core.size());
  const char* entries = &core[core.find(std::string("AMDGPU\0\0", 8)) + 8];
  Note note;
  std::memcpy(&note, entries, sizeof note);
  entries += sizeof note;
  if (request.operation == Enable) std::memcpy(request.buffer, entries, note.runtime_size);
  entries += note.runtime_size;

  const auto give = [&](uint32_t count, uint32_t size) {
    for (uint32_t i = 0; i < count && i < request.count; ++i) {
      std::memcpy(request.buffer + i * request.entry_size, entries + i * size,
                  std::min(size, request.entry_size));
    }
    request.count = count;
  };
  if (request.operation == DeviceSnapshot) give(note.devices, note.device_size);
  entries += note.devices * note.device_size;
  if (request.operation == QueueSnapshot) give(note.queues, note.queue_size);
}

}  // namespace

extern "C" int wrap_ioctl(int file, unsigned long request, void* argument) asm("ioctl");
int wrap_ioctl(int file, unsigned long request, void* argument) {
  const unsigned number = _IOC_TYPE(request) == 'K' ? _IOC_NR(request) : 0;
  if (number == kDebugTrap) {
    answer(*static_cast<DebugTrap*>(argument));
    return 0;
  }
  const int result = next<int(int, unsigned long, void*)>("ioctl")(file, request, argument);
  if (number == kRuntimeEnable) static_cast<RuntimeEnable*>(argument)->capabilities_mask = 0;
  return result;
}

extern "C" FILE* fopen64(const char* path, const char* mode) {
  FILE* const real = next<FILE*(const char*, const char*)>("fopen64")(path, mode);
  if (std::strcmp(path, "/proc/self/maps") != 0) return real;
  constexpr unsigned long kLargest = 16 << 20;  // The runtime would write every untouched page.
  FILE* const changed = fdopen(memfd_create("maps", 0), "w+");
  for (char line[4096]; std::fgets(line, sizeof line, real) != nullptr;) {
    unsigned long begin, end;
    std::sscanf(line, "%lx-%lx", &begin, &end);
    if (std::strstr(line, "/memfd:wavestep-gpu") == nullptr) continue;
    std::fprintf(changed, "%lx-%lx rw-s 0 00:05 1 /dev/dri/renderD128\n", begin,
                 std::min(end, begin + kLargest));
  }
  std::fclose(real);
  std::rewind(changed);
  return changed;
}

// Builds of libstdc++ differ in which of the two they call.
extern "C" FILE* fopen(const char* path, const char* mode) { return fopen64(path, mode); }
