#pragma once

#include <cstdint>
#include <string>

#include "values/print.h"

namespace wavestep::cli {

/// What `set` changes about the front end itself.
struct Settings {
  values::PrintOptions print;
  std::string frame_arguments = "scalars";
  std::string pending_breakpoints = "auto";
  std::string prompt = "(wavestep) ";
  std::string log_file = "wavestep.txt";
  bool overwrites_log = false;
  uint64_t list_size = 10;
  bool precise_alu_exceptions = false;
  bool goes_backward = false;  ///< `set exec-direction`.
  bool is_mi_async = false;
  bool confirm = true;
  bool thread_events = true;
};

}  // namespace wavestep::cli
