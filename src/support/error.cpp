#include "support/error.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace wavestep {

void fail_with_errno(std::string_view subject) { fail("{}: {}.", subject, std::strerror(errno)); }

void broken_invariant(const char* claim, const std::source_location& where) {
  std::fprintf(stderr, "wavestep: internal error at %s:%u: expected that %s\n", where.file_name(),
               where.line(), claim);
  std::abort();
}

}  // namespace wavestep
