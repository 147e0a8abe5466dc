#include "target/code_object_list.h"

#include <link.h>

#include <array>
#include <climits>
#include <cstring>

namespace wavestep::target {
namespace {

/// The program can overwrite the list, and so make it a circle.
constexpr size_t kMaxCodeObjects = 65536;

std::string read_uri(const HostReader& read, uint64_t address) {
  constexpr size_t kMaxLength = 4 * PATH_MAX;  // Percent-encoding can triple a path.
  std::string uri;
  std::array<char, 256> piece{};
  for (size_t length = piece.size(); length == piece.size() && uri.size() < kMaxLength;) {
    length = strnlen(piece.data(), read(address + uri.size(), writable_bytes_of(piece)));
    uri.append(piece.data(), length);
  }
  return uri;
}

}  // namespace

std::optional<std::vector<CodeObject>> read_code_objects(const HostReader& read, uint64_t r_debug) {
  ::r_debug head{};
  if (read(r_debug, writable_bytes_of(head)) < sizeof head ||
      head.r_state != r_debug::RT_CONSISTENT) {
    return std::nullopt;
  }
  std::vector<CodeObject> list;
  for (link_map entry{.l_next = head.r_map};
       entry.l_next != nullptr && list.size() < kMaxCodeObjects;) {
    if (read(reinterpret_cast<uintptr_t>(entry.l_next), writable_bytes_of(entry)) < sizeof entry)
      break;
    list.push_back({read_uri(read, reinterpret_cast<uintptr_t>(entry.l_name)), entry.l_addr});
  }
  return list;
}

}  // namespace wavestep::target
