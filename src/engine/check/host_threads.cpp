#include "engine/check/host_threads.h"

#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include "support/format.h"
#include "support/host_mappings.h"

namespace wavestep::engine {
namespace {

namespace fs = std::filesystem;

/// As opposed to one that a signal or a debugger has stopped.
bool is_asleep(const fs::path& thread) {
  std::string status;
  std::getline(std::ifstream(thread / "stat"), status);
  const size_t name_end = status.rfind(')');
  return name_end != std::string::npos && status.substr(name_end).starts_with(") S");
}

bool is_blocked(const fs::path& thread, const std::vector<HostMapping>& gpu_memory) {
  long call = -1;
  uint64_t word = 0, operation = 0, value = 0, timeout = 0;
  std::ifstream file(thread / "syscall");
  file >> call >> std::hex >> word >> operation >> value >> timeout;
  if (!file || call != SYS_futex || !is_asleep(thread)) return false;
  // The shim waits for the GPU a little at a time, on a word that they share.
  return timeout == 0 || std::ranges::any_of(gpu_memory, [&](const HostMapping& mapping) {
           return mapping.range.contains(word);
         });
}

}  // namespace

bool waits_only_for_gpu(pid_t process) {
  std::vector<HostMapping> gpu_memory = host_mappings(process);
  std::erase_if(gpu_memory, std::not_fn(&HostMapping::is_virtual_gpu_memory));
  std::error_code error;
  for (fs::directory_iterator thread(strfmt("/proc/{}/task", process), error), end;
       !error && thread != end; thread.increment(error)) {
    if (!is_blocked(thread->path(), gpu_memory)) return false;
  }
  return !error;
}

}  // namespace wavestep::engine
