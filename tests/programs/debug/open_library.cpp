// Knows nothing of HIP: the runtime arrives with the library. Usage: open_library LIBRARY
#include <dlfcn.h>

#include <cstdio>

int main(int, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return std::puts(dlerror());
  const auto twice = reinterpret_cast<int (*)(int)>(dlsym(library, "twice"));
  std::printf("twice is %d\n", twice(21));
}
