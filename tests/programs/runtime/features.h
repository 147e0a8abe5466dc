// For programs that try one feature of the runtime for each argument. One that works prints "NAME ok".
#pragma once
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "../check.h"

#define REQUIRE(condition)                                     \
  do {                                                         \
    if (!(condition)) {                                        \
      std::printf("line %d: %s\n", __LINE__, #condition);      \
      std::exit(3);                                            \
    }                                                          \
  } while (0)

template <class T>
T* managed(size_t count) {
  T* memory = nullptr;
  CHECK(hipMallocManaged(&memory, count * sizeof(T)));
  std::fill_n(memory, count, T{});
  return memory;
}

template <class T>
T* on_device(size_t count) {
  T* memory = nullptr;
  CHECK(hipMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T>
std::vector<T> download(const T* device, size_t count) {
  std::vector<T> host(count);
  CHECK(hipMemcpy(host.data(), device, count * sizeof(T), hipMemcpyDeviceToHost));
  return host;
}

std::vector<int> ramp(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

hipStream_t new_stream() {
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

__global__ void add(int* data, int amount) { data[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

int run_features(int argc, char** argv, const std::map<std::string, void (*)()>& features) {
  for (int i = 1; i < argc; ++i) {
    features.at(argv[i])();
    CHECK(hipDeviceSynchronize());
    std::printf("%s ok\n", argv[i]);
    std::fflush(stdout);
  }
  return 0;
}
