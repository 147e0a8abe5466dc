#include "engine/launches/host_mappings.h"

#include <fstream>
#include <sstream>

#include "support/format.h"

namespace wavestep::engine {

std::vector<HostMapping> host_mappings(pid_t process) {
  std::vector<HostMapping> mappings;
  std::ifstream file(strfmt("/proc/{}/maps", process));
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    HostMapping mapping;
    char dash = 0;
    std::string rights, device, inode;
    fields >> std::hex >> mapping.range.begin >> dash >> mapping.range.end >> rights >>
        mapping.file_offset >> device >> inode >> std::ws;
    std::getline(fields, mapping.name);
    mapping.is_readable = rights.starts_with('r');
    mapping.is_executable = rights.find('x') != std::string::npos;
    mapping.is_shared = rights.ends_with('s');
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace wavestep::engine
