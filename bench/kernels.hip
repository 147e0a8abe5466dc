// More kernels than tests/programs/workloads.hip has, timed in the same way: each beside the plain
// one-thread loop that checks it. Each stands for a kind of code, which its comment names.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

#include "check.h"

namespace {

template <class Work>
double best_seconds(Work work) {
  double best = 1e30;
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// Small whole numbers, on the host and on the device.
template <class T>
struct Noise {
  Noise(size_t count, unsigned limit, unsigned seed) : values(count) {
    for (T& value : values) value = static_cast<T>(((seed = seed * 1664525u + 1013904223u) >> 8) % limit);
    CHECK(hipMalloc(&device, count * sizeof(T)));
    CHECK(hipMemcpy(device, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  const T* host() const { return values.data(); }

  std::vector<T> values;
  T* device = nullptr;
};

std::vector<double> ratios;

template <class T, class Launch, class Loop>
void compare(const char* name, size_t count, Launch launch, Loop loop) {
  std::vector<T> expected(count), actual(count);
  T* out = nullptr;
  CHECK(hipMalloc(&out, count * sizeof(T)));
  const double kernel = best_seconds([&] {
    launch(out);
    CHECK(hipDeviceSynchronize());
  });
  const double native = best_seconds([&] { loop(expected.data()); });
  CHECK(hipMemcpy(actual.data(), out, count * sizeof(T), hipMemcpyDeviceToHost));
  CHECK(hipFree(out));
  const auto agree = [](T a, T b) { return std::is_integral<T>() ? a == b : std::abs(1.0 * a - b) <= 1e-3 * (1 + std::abs(1.0 * b)); };
  if (!std::equal(actual.begin(), actual.end(), expected.begin(), agree)) {
    std::printf("%s: wrong result\n", name);
    std::exit(1);
  }
  std::printf("%-10s kernel %9.2f ms  loop %8.2f ms  ratio %6.2f\n", name, kernel * 1e3, native * 1e3, kernel / native);
  ratios.push_back(kernel / native);
}

template <class T, class Function, class In>
__global__ void map(const In* in, T* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = Function::at(in, i);
}

/// For work-items that do not cooperate, so that both sides can run the same function.
template <class Function, class In>
void compare_map(const char* name, int count, const Noise<In>& in) {
  using T = decltype(Function::at(in.host(), 0));
  compare<T>(
      name, count, [&](T* out) { map<T, Function><<<count / 256, 256>>>(in.device, out); },
      [&](T* out) {
        for (int i = 0; i < count; ++i) out[i] = Function::at(in.host(), i);
      });
}

#define BOTH __host__ __device__

constexpr int kCount = 1 << 21, kSide = 1024, kBodies = 2048, kMatrix = 256;

// Structures of four, square roots and divisions.
struct Normalise {
  BOTH static float at(const float* in, int i) {
    const float4 v = reinterpret_cast<const float4*>(in)[i];
    return (v.x - v.w) / sqrtf(1 + v.x * v.x + v.y * v.y + v.z * v.z);
  }
};

// A long loop of float arithmetic, on addresses that all lanes share.
struct Gravity {
  BOTH static float at(const float* in, int i) {
    float pull = 0;
    for (int j = 0; j < kBodies; ++j) {
      const float dx = in[2 * j] - in[2 * i], dy = in[2 * j + 1] - in[2 * i + 1];
      const float squared = dx * dx + dy * dy + 1;
      pull += fabsf(dx) / (squared * sqrtf(squared));
    }
    return pull;
  }
};

// Doubles.
struct Newton {
  BOTH static double at(const float* in, int i) {
    const double a = in[i] + 1.0;
    double root = a;
    for (int round = 0; round < 8; ++round) root = 0.5 * (root + a / root);
    return root;
  }
};

// The maths library.
struct Activation {
  BOTH static float at(const float* in, int i) {
    const float a = in[i] / 4 - 2;
    return logf(1 + expf(a)) + fmaxf(sinf(a), 0.0f);
  }
};

// Bytes, in threes.
struct Grey {
  BOTH static uint8_t at(const uint8_t* in, int i) {
    return (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2]) >> 8;
  }
};

// Scattered loads.
struct Gather {
  BOTH static int at(const int* in, int i) { return in[in[i]] + in[in[i] ^ 0x5555]; }
};

// 64-bit multiplication, and division by a variable.
struct Hash {
  BOTH static unsigned at(const int* in, int i) {
    uint64_t state = in[i];
    for (int round = 0; round < 4; ++round) state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    return static_cast<unsigned>(state >> 32) % (in[i] + 1u);
  }
};

// Calls, and an array in private memory.
struct Median {
  BOTH __attribute__((noinline)) static void insert(int* sorted, int count, int value) {
    for (; count > 0 && sorted[count - 1] > value; --count) sorted[count] = sorted[count - 1];
    sorted[count] = value;
  }
  BOTH static int at(const int* in, int i) {
    int sorted[9];
    for (int k = 0; k < 9; ++k) insert(sorted, k, in[i + k]);
    return sorted[4];
  }
};

// Columns of shared memory.
__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[32][33];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * kSide + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * kSide + top + x] = tile[x][y];
}

// Exchanges between lanes.
__global__ void scan(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = in[i];
  for (int distance = 1; distance < 32; distance *= 2) {
    const int before = __shfl_up(sum, distance, 32);
    if (i % 32 >= distance) sum += before;
  }
  out[i] = sum;
}

// Matrix instructions. One wave makes 16 by 16 of A times B transposed.
__global__ void matrix(const float* a, const float* b, float* out) {
  const int lane = threadIdx.x, top = blockIdx.y * 16, left = blockIdx.x * 16;
  const float *row = a + (top + lane % 16) * kMatrix, *column = b + (left + lane % 16) * kMatrix;
#if defined(__gfx1100__)
  constexpr int kEach = 16, kSums = 8;
  const int first = 0, first_row = lane / 16, row_stride = 2;
#else
  constexpr int kEach = 4, kSums = 4;
  const int first = lane / 16 * 4, first_row = first, row_stride = 1;
#endif
  typedef float Sums __attribute__((ext_vector_type(kSums)));
  typedef _Float16 Factors __attribute__((ext_vector_type(kEach)));
  Sums sums = 0;
  for (int base = first; base < kMatrix; base += 16) {
    Factors x, y;
    for (int k = 0; k < kEach; ++k) {
      x[k] = row[base + k];
      y[k] = column[base + k];
    }
#if defined(__gfx1100__)
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, y, sums);
#elif defined(__HIP_DEVICE_COMPILE__)
    sums = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, sums, 0, 0, 0);
#endif
  }
  for (int k = 0; k < kSums; ++k) out[(top + first_row + k * row_stride) * kMatrix + left + lane % 16] = sums[k];
}

}  // namespace

int main() {
  const Noise<float> reals(kCount, 16, 1), others(kMatrix * kMatrix, 16, 2);
  const Noise<int> indexes(kCount, kCount, 3);
  const Noise<uint8_t> bytes(3 * kCount, 256, 4);
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));

  compare_map<Normalise>("normalise", kCount / 4, reals);
  compare_map<Gravity>("gravity", kBodies, reals);
  compare_map<Newton>("newton", kCount / 8, reals);
  compare_map<Activation>("activation", kCount / 8, reals);
  compare_map<Grey>("grey", kCount, bytes);
  compare_map<Gather>("gather", kCount / 2, indexes);
  compare_map<Hash>("hash", kCount / 2, indexes);
  compare_map<Median>("median", kCount / 16, indexes);
  compare<float>(
      "transpose", kSide * kSide,
      [&](float* out) { transpose<<<dim3(kSide / 32, kSide / 32), dim3(32, 8)>>>(reals.device, out); },
      [&](float* out) {
        for (int y = 0; y < kSide; ++y)
          for (int x = 0; x < kSide; ++x) out[x * kSide + y] = reals.host()[y * kSide + x];
      });
  compare<int>(
      "scan", kCount, [&](int* out) { scan<<<kCount / 256, 256>>>(indexes.device, out); },
      [&](int* out) {
        for (int i = 0; i < kCount; ++i) out[i] = indexes.host()[i] + (i % 32 != 0 ? out[i - 1] : 0);
      });
  compare<float>(
      "matrix", kMatrix * kMatrix,
      [&](float* out) {
        matrix<<<dim3(kMatrix / 16, kMatrix / 16), properties.warpSize>>>(reals.device, others.device, out);
      },
      [&](float* out) {
        for (int y = 0; y < kMatrix; ++y)
          for (int x = 0; x < kMatrix; ++x) {
            float sum = 0;
            for (int k = 0; k < kMatrix; ++k) sum += reals.host()[y * kMatrix + k] * others.host()[x * kMatrix + k];
            out[y * kMatrix + x] = sum;
          }
      });

  double product = 1;
  for (double ratio : ratios) product *= ratio;
  std::printf("geomean %.2f\n", std::pow(product, 1.0 / ratios.size()));
}
