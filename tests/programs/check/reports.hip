// Bugs for the tests of what a report says, and how. Usage: reports PART [EXIT-STATUS]
#include <unistd.h>

#include <string>
#include <thread>

#include "../check.h"

__device__ void add_to(int* cell) {
  atomicAdd(cell, 1);  // @overrun
}

template <int kRounds>
__global__ void tally(int* cells) {
  const int slot = threadIdx.x;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) add_to(&cells[slot + 64 * round]);  // @tally
}

__global__ void bump(int* cells) {
  add_to(&cells[threadIdx.x]);  // @bump
}

__global__ void reverse(int* cells) {
  __shared__ int staging[128];
  staging[threadIdx.x] = threadIdx.x;                // @stage
  cells[threadIdx.x] = staging[127 - threadIdx.x];  // @unstage
}

__global__ void strange(int* cells);

int* allocate(int count) {
  int* cells = nullptr;
  CHECK(hipMalloc(&cells, count * sizeof(int)));  // @allocate
  CHECK(hipMemset(cells, 0, count * sizeof(int)));
  return cells;
}

int main(int argc, char** argv) {
  const std::string part = argv[1];
  int* const cells = allocate(part == "overrun" || part == "strange" ? 60 : 128);
  if (part == "overrun") {
    tally<2><<<1, 64>>>(cells);  // @launch
    bump<<<1, 64>>>(cells);
  } else if (part == "race") {
    reverse<<<1, 128>>>(cells);
  } else if (part == "copy") {
    static int host[129];
    (void)hipMemcpy(host, cells, sizeof host, hipMemcpyDeviceToHost);  // @copy
  } else if (part == "threaded-copy") {
    std::thread([=] {
      int landed[129] = {7};
      (void)hipMemcpy(landed, cells, sizeof landed, hipMemcpyDeviceToHost);  // @threaded_copy
    }).join();
  } else if (part == "strange") {
    strange<<<1, 1>>>(cells);
  } else {
    tally<2><<<1, 64>>>(cells);
    while (part == "wait" && getchar() != '\n') {
    }
  }
  CHECK(hipDeviceSynchronize());
  std::puts("done");
  return argc > 2 ? std::stoi(argv[2]) : 0;
}

#line 1 "a[0](1) {0} é\033\377.hip"
__global__ void strange(int* cells) { cells[60] = 1; }
