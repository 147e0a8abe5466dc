#include "support/host_mappings.h"

#include <fstream>
#include <sstream>

#include "support/format.h"
#include "support/text.h"

namespace wavestep {
namespace {

HostMapping parse_mapping(const std::string& line) {
  std::istringstream fields(line);
  HostMapping mapping;
  char dash = 0;
  std::string rights, device;
  fields >> std::hex >> mapping.range.begin >> dash >> mapping.range.end >> rights >>
      mapping.file_offset >> device >> std::dec >> mapping.inode >> std::ws;
  std::getline(fields, mapping.name);
  mapping.is_readable = rights.starts_with('r');
  mapping.is_writable = rights.find('w') != std::string::npos;
  mapping.is_executable = rights.find('x') != std::string::npos;
  mapping.is_shared = rights.ends_with('s');
  return mapping;
}

void add_usage(HostMapping& mapping, std::string_view field, std::string_view value) {
  if (field == "Anonymous:" || field == "Swap:" || field == "Private_Hugetlb:") {
    mapping.has_own_pages |= take_word(value) != "0";
  }
  if (field == "ProtectionKey:") mapping.protection_key = parse_decimal<int>(value).value_or(0);
  while (field == "VmFlags:" && !value.empty()) {
    const std::string_view flag = take_word(value);
    mapping.is_device |= flag == "io" || flag == "pf";
    mapping.is_kept_from_cores |= flag == "dd";
  }
}

}  // namespace

std::vector<HostMapping> host_mappings(pid_t process, bool with_usage) {
  std::vector<HostMapping> mappings;
  std::ifstream file(strfmt("/proc/{}/{}", process, with_usage ? "smaps" : "maps"));
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    if (const std::string_view first = take_word(rest); first.ends_with(':')) {
      add_usage(mappings.back(), first, rest);
    } else {
      mappings.push_back(parse_mapping(line));
    }
  }
  return mappings;
}

}  // namespace wavestep
