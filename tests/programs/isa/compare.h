// Runs a function object on the GPU and on the host, and reports where the two disagree.
#pragma once

#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "../check.h"

#define BOTH __host__ __device__

constexpr int kItems = 500, kMaxResults = 128;

// What one work-item computed. Each result remembers its source line.
struct Results {
  struct Entry {
    uint64_t integer;
    double real;
    double tolerance;
    int line;
  };
  Entry entries[kMaxResults];
  int count;

  BOTH void integer(uint64_t value, int line = __builtin_LINE()) { entries[count++] = {value, 0, 0, line}; }
  BOTH void real(double value, double tolerance = 0, int line = __builtin_LINE()) {
    entries[count++] = {0, value, tolerance, line};
  }
};

struct Inputs {
  uint64_t a, b, c;
};

template <class To, class From>
BOTH To bits_as(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <class Function>
__global__ void evaluate(const Inputs* in, Results* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kItems) Function()(in[i].a, in[i].b, in[i].c, out[i]);
}

inline bool agree(const Results::Entry& x, const Results::Entry& y) {
  return x.integer == y.integer && (x.real == y.real || (std::isnan(x.real) && std::isnan(y.real)) ||
                                    std::fabs(x.real - y.real) <= y.tolerance * std::fabs(y.real));
}

// Random bits, with many short numbers and long runs of ones.
inline uint64_t awkward(std::mt19937_64& random) {
  const uint64_t value = random() % 2 ? random() : random() >> random() % 64;
  return random() % 4 ? value : ~value;
}

template <class Function>
void compare(const char* name) {
  Inputs* in;
  Results* out;
  CHECK(hipHostMalloc(&in, kItems * sizeof *in));
  CHECK(hipHostMalloc(&out, kItems * sizeof *out));
  std::memset(out, 0, kItems * sizeof *out);
  std::mt19937_64 random(7);
  for (int i = 0; i < kItems; ++i) in[i] = {awkward(random), awkward(random), awkward(random)};
  evaluate<Function><<<(kItems + 127) / 128, 128>>>(in, out);
  CHECK(hipDeviceSynchronize());

  int wrong = 0;
  for (int i = 0; i < kItems; ++i) {
    Results host{};
    Function()(in[i].a, in[i].b, in[i].c, host);
    wrong += host.count != out[i].count;
    for (int k = 0; k < host.count; ++k) {
      const Results::Entry &expected = host.entries[k], &actual = out[i].entries[k];
      if (!agree(actual, expected) && ++wrong <= 8)
        std::printf("%s: line %d, item %d: GPU %lx %a, host %lx %a\n", name, expected.line, i, actual.integer,
                    actual.real, expected.integer, expected.real);
    }
  }
  std::printf("%s: %d wrong\n", name, wrong);
}
