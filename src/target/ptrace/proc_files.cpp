#include "target/ptrace/proc_files.h"

#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/format.h"
#include "support/host_mappings.h"
#include "support/text.h"

namespace wavestep::target {

std::vector<Mapping> mappings_of(pid_t task, bool with_keys) {
  std::vector<Mapping> mappings;
  for (const HostMapping& each : host_mappings(task, with_keys)) {
    const int protection = (each.is_readable ? PROT_READ : 0) |
                           (each.is_writable ? PROT_WRITE : 0) |
                           (each.is_executable ? PROT_EXEC : 0);
    mappings.push_back({each.range, protection, each.protection_key});
  }
  return mappings;
}

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code ended;
  std::filesystem::directory_iterator entry(strfmt("/proc/{}/task", process), ended);
  for (; entry != std::filesystem::directory_iterator(); entry.increment(ended)) {
    threads.push_back(parse_decimal<pid_t>(entry->path().filename().native()).value());
  }
  return threads;
}

std::string executable_of(pid_t process) {
  std::error_code ended;
  return std::filesystem::read_symlink(strfmt("/proc/{}/exe", process), ended);
}

std::string status_field(pid_t task, std::string_view name) {
  const std::string label = strfmt("{}:", name);
  std::ifstream file(strfmt("/proc/{}/status", task));
  for (std::string line; std::getline(file, line);) {
    if (std::string_view rest = line; take_word(rest) == label) return std::string(rest);
  }
  return {};
}

bool has_handler(pid_t task, int signal) {
  const uint64_t caught = std::strtoull(status_field(task, "SigCgt").c_str(), nullptr, 16);
  return (caught >> (signal - 1) & 1) != 0;
}

}  // namespace wavestep::target
