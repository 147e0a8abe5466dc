#pragma once

#include <sys/user.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "target/core/notes.h"
#include "target/host.h"

// The notes in which Linux describes a process.

namespace wavestep::target::core {

struct ThreadNotes {
  pid_t id = 0;
  int signal = 0;
  user_regs_struct general{};
  std::optional<user_fpregs_struct> floating;
  std::optional<Bytes> signal_info;
};

struct HostNotes {
  pid_t process = 0;
  std::string name;
  std::string command_line;          ///< Its first 79 bytes.
  std::vector<ThreadNotes> threads;  ///< The one that had the signal, or the focus, is first.
  std::map<uint64_t, uint64_t> auxiliary_vector;
  std::vector<HostMapping> files;  ///< With their ranges, offsets and names.
  bool is_damaged = false;
};

void add_host_notes(Packer& notes, Host& host, pid_t first_thread,
                    std::span<const HostMapping> mappings);
HostNotes read_host_notes(std::span<const Note> notes);

}  // namespace wavestep::target::core
