#include "target/ptrace/proc_files.h"

#include <sys/mman.h>

#include <filesystem>
#include <fstream>

#include "support/format.h"
#include "support/text.h"

namespace wavestep::target {
namespace {

uint64_t parse_hexadecimal(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

}  // namespace

std::vector<Mapping> mappings_of(pid_t task, bool with_keys) {
  std::vector<Mapping> mappings;
  std::ifstream file(strfmt("/proc/{}/{}", task, with_keys ? "smaps" : "maps"));
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (first == "ProtectionKey:") {
      mappings.back().key = parse_decimal<int>(rest).value_or(0);
    } else if (!first.ends_with(':')) {
      const std::string_view end = first.substr(first.find('-') + 1);
      mappings.push_back({.range = {parse_hexadecimal(first), parse_hexadecimal(end)},
                          .protection = (rest[0] == 'r' ? PROT_READ : 0) |
                                        (rest[1] == 'w' ? PROT_WRITE : 0) |
                                        (rest[2] == 'x' ? PROT_EXEC : 0)});
    }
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
  return (parse_hexadecimal(status_field(task, "SigCgt")) >> (signal - 1) & 1) != 0;
}

}  // namespace wavestep::target
