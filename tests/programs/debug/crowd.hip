// Many waves, on every GPU, and calls that fail. Usage: crowd PART
#include <csignal>
#include <string>
#include <thread>

#include "../check.h"

__device__ volatile int released;

__global__ void meet(int* out, int round) {
  __shared__ int slots[128];
  const int block = blockIdx.y * gridDim.x + blockIdx.x;  // @start
  slots[threadIdx.x] = round;
  if (threadIdx.x >= 64) {
    slots[threadIdx.x] += 1;  // @upper_half
  }
  __syncthreads();                              // @barrier
  if (threadIdx.x == 0) out[block] += slots[127];  // @end
}

__global__ void brief(int* out) {
  out[blockIdx.x] = 1;  // @brief
}

__global__ void spin() {
  while (released == 0) {  // @spin
  }
}

__global__ void wild(int* out) {
  out[threadIdx.x] = 1;  // @wild
}

int sum_of(int* out, int count) {
  int values[16], sum = 0;
  CHECK(hipMemcpy(values, out, count * sizeof(int), hipMemcpyDeviceToHost));
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}

void work(const std::string& part) {
  int* out = nullptr;
  CHECK(hipMalloc(&out, 16 * sizeof(int)));
  CHECK(hipMemset(out, 0, 16 * sizeof(int)));
  if (part == "brief") {
    (void)hipGetLastError();
    brief<<<16, 1>>>(out);
    CHECK(hipGetLastError());
  } else if (part == "again") {
    brief<<<16, 1>>>(out);
    CHECK(hipDeviceSynchronize());
    const int zero = 0;
    CHECK(hipMemcpy(out, &zero, sizeof zero, hipMemcpyHostToDevice));  // @again
    brief<<<16, 1>>>(out);
  } else {
    for (int round = 0; round < 3; ++round) meet<<<dim3(4, 2), 128>>>(out, round);
  }
  std::printf("sum is %d\n", sum_of(out, 16));
}

int main(int, char** argv) {
  const std::string part = argv[1];
  if (part == "spin") {
    spin<<<2, 1>>>();
    CHECK(hipDeviceSynchronize());
    std::puts("released");
  } else if (part == "wild") {
    wild<<<1, 1>>>(nullptr);
    CHECK(hipDeviceSynchronize());
  } else if (part == "errors") {
    int* memory = nullptr;
    (void)hipMalloc(&memory, size_t{1} << 50);  // @too_much
    (void)hipGetLastError();
    (void)hipSetDevice(99);        // @no_device
    brief<<<1, 5000>>>(memory);    // @too_wide
    work("brief");
  } else if (part == "gpus") {
    std::thread other([] {
      CHECK(hipSetDevice(1));
      work("brief");
    });
    other.join();
    work("brief");
  } else {
    work(part);
  }
}
