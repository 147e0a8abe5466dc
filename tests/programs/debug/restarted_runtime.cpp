// Starts and ends the HSA runtime twice, and counts the times.
#include <hsa/hsa.h>

#include <cstdio>

int starts;

int main() {
  for (int round = 0; round < 2; ++round) {
    if (hsa_init() != HSA_STATUS_SUCCESS) return 1;
    ++starts;
    hsa_shut_down();
  }
  std::printf("%d starts\n", starts);
}
