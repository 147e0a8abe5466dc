#pragma once

#include <string>

#include "support/child_process.h"
#include "support/unique_fd.h"

namespace wavestep::vgpu {

/// The shim, as something for a program's environment. It must outlive the program.
class Preload {
 public:
  /// Finds the shim relative to this executable, and throws if it is not there.
  Preload();

  void add_to(Environment& environment) const;

 private:
  UniqueFd file_;
  std::string name_;
};

}  // namespace wavestep::vgpu
