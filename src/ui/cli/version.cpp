#include "ui/cli/version.h"

namespace wavestep::cli {

std::string name_and_version() { return "Wavestep " WAVESTEP_VERSION; }

// Front ends search for " gdb " and a number.
std::string version_report() {
  return name_and_version() + "\nFront ends may treat it as GNU gdb 16.3, without Python.";
}

}  // namespace wavestep::cli
