// Touches one page in each 256 KiB of a gigabyte.
#include <sys/mman.h>

#include <cstddef>

constexpr size_t kSize = size_t{1} << 30, kStride = size_t{1} << 18;
char* scattered;

int main() {
  scattered = static_cast<char*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(scattered, kSize, MADV_NOHUGEPAGE);
  for (size_t offset = 0; offset < kSize; offset += kStride) scattered[offset] = 7;
  return 0;  // @touched
}
