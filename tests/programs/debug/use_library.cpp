// Linked against library.hip.
#include <cstdio>

extern "C" int twice(int value);

int main() {
  const int result = twice(4);  // @call
  std::printf("twice is %d\n", result);
}
