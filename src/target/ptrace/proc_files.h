#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"

namespace wavestep::target {

// What /proc says of a task. All of it is empty once the task is gone.

struct Mapping {
  AddressRange range;
  int protection = 0;  ///< As for mprotect(2).
  int key = 0;         ///< Its protection key.
};

/// Asking for the keys makes the kernel walk the page tables.
std::vector<Mapping> mappings_of(pid_t task, bool with_keys);
std::vector<pid_t> threads_of(pid_t process);
std::string executable_of(pid_t process);
/// The value of a line in the task's `status` file, such as "Tgid".
std::string status_field(pid_t task, std::string_view name);
bool has_handler(pid_t task, int signal);

}  // namespace wavestep::target
