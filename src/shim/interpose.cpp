#include "shim/interpose.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <initializer_list>

namespace wavestep::shim {
namespace {

constexpr const char* kHipLibrary = "libamdhip64";

/// The path of a loaded library whose name contains `stem`.
const char* find_library(const char* stem) {
  const auto visit = [](dl_phdr_info* library, size_t, void* data) {
    const char*& name = *static_cast<const char**>(data);
    if (std::strstr(library->dlpi_name, name) == nullptr) return 0;
    name = library->dlpi_name;
    return 1;
  };
  return dl_iterate_phdr(visit, static_cast<void*>(&stem)) != 0 ? stem : nullptr;
}

}  // namespace

void* find_original(const char* name) {
  if (void* const address = dlsym(RTLD_NEXT, name)) return address;
  for (const char* stem : {kHipLibrary, "libhsa-runtime64", "libdrm_amdgpu"}) {
    const char* const path = find_library(stem);
    // The handle is kept, so that the address stays good.
    void* const library = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (void* const address = library != nullptr ? dlsym(library, name) : nullptr) return address;
  }
  dlerror();  // The program must not find our failure there.
  return nullptr;
}

bool is_in_hip(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 && std::strstr(place.dli_fname, kHipLibrary) != nullptr;
}

}  // namespace wavestep::shim
