#pragma once

#include <optional>
#include <string>

namespace wavestep {

/// The flags that every mode takes.
struct GpuOptions {
  std::optional<std::string> architecture;  ///< Chosen to suit the program if left out.
  bool small_bar = false;
  unsigned threads = 0;  ///< Zero means one for each core.
};

}  // namespace wavestep
