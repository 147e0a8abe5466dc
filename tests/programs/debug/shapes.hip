// Accesses of every size and layout, also across pages, and data that the host hands over midway.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "../check.h"

constexpr int kCells = 8192;

/// Negative for a work-item that takes no part.
__host__ __device__ int place(int layout, int id) {
  switch (layout) {
    case 0: return id;
    case 1: return id + 1001;
    case 2: return id % 3 == 0 ? -1 : id;
    case 3: return id / 16 * 500 + id % 16;
    case 4: return id / 8 * 8;
    case 5: return 5;
    default: return id * 29 % 256;
  }
}

template <class T>
__global__ void move(const T* in, T* out, int from, int to) {
  const int source = place(from, threadIdx.x), target = place(to, threadIdx.x);
  if (source >= 0 && target >= 0) out[target] = in[source];
}

template <int Size>
bool moves_rightly() {
  struct alignas(Size & -Size) Cell {
    unsigned char bytes[Size];
  };
  Cell *in, *out;
  CHECK(hipMallocManaged(&in, kCells * Size));
  CHECK(hipMallocManaged(&out, kCells * Size));
  for (int i = 0; i < kCells * Size; ++i) in[i / Size].bytes[i % Size] = i * 7 + i / 251;
  std::vector<Cell> expected(kCells);
  std::memset(out, 0, kCells * Size);
  bool is_right = true;
  for (int from = 0; from < 7; ++from) {
    for (const int to : {0, 1, 2, 3, 6}) {
      move<<<1, 256>>>(in, out, from, to);
      CHECK(hipDeviceSynchronize());
      for (int id = 0; id < 256; ++id) {
        const int source = place(from, id), target = place(to, id);
        if (source >= 0 && target >= 0) expected[target] = in[source];
      }
      is_right &= std::memcmp(out, expected.data(), kCells * Size) == 0;
    }
  }
  return is_right;
}

__global__ void read_twice(int* data, volatile int* flags) {
  int sum = 0;
  for (int round = 1; round <= flags[2]; ++round) {
    sum += data[threadIdx.x];
    __threadfence_system();
    flags[0] = round;
    while (flags[1] < round) {
    }
    __threadfence_system();
  }
  data[threadIdx.x] = sum;
}

bool hands_over() {
  int* data;
  CHECK(hipHostMalloc(&data, 8192, hipHostMallocCoherent));
  int* const flags = data + 1024;
  std::fill_n(data, 32, 0);
  flags[0] = flags[1] = 0;
  flags[2] = 5;
  read_twice<<<1, 32>>>(data, flags);
  for (int round = 1; round <= 5; ++round) {
    while (__atomic_load_n(flags, __ATOMIC_ACQUIRE) < round) usleep(100);
    std::fill_n(data, 32, round);
    __atomic_store_n(flags + 1, round, __ATOMIC_RELEASE);
  }
  CHECK(hipDeviceSynchronize());
  return std::count(data, data + 32, 1 + 2 + 3 + 4) == 32;
}

int main() {
  const bool is_right = moves_rightly<1>() && moves_rightly<2>() && moves_rightly<4>() &&
                        moves_rightly<8>() && moves_rightly<12>() && moves_rightly<16>();
  std::printf("moved %d, handed over %d\n", is_right, hands_over());
}
