// Four places at which the same names have many types and homes, launched until the debugger ends.
#include "../check.h"

enum Colour { kRed, kGreen, kBlue };

struct Base {
  short first;
};

struct Record : Base {
  int narrow : 5;
  unsigned wide : 19;
  float parts[3];
  int* link;
};

__device__ int table[16] = {3, -1, 4, 1, -5, 9, 2, 6, -5, 3, 5, 8, 9, -7, 9, 3};
__managed__ int managed = 7;
__shared__ int tile[192];

// Keeps the variables alive in optimised code.
#define USE_ALL()                                                                            \
  asm volatile("" ::"v"(i), "v"(u), "v"(int(s)), "v"(int(c)), "v"(l), "v"(f), "v"(d), "v"(p), \
               "v"(float(h)), "v"(int(e)), "v"(r.first + r.narrow), "v"(tile[u % 192]) : "memory")

struct Holder {
  int i;
  unsigned u;
  short s;
  unsigned char c;
  long l;
  float f;
  double d;
  _Float16 h;
  Colour e;
  Record r;
  int* p;
  int count;

  __device__ __attribute__((noinline)) void method() {
    asm volatile("s_nop 0");  // @method
    USE_ALL();
  }
};

__device__ __attribute__((noinline)) void callee(int i, unsigned u, short s, unsigned char c, long l,
                                                 float f, double d, _Float16 h, Colour e,
                                                 const Record& r, int* p, int count) {
  asm volatile("s_nop 0");  // @callee
  USE_ALL();
}

__global__ void mix(int* data, int count) {
  const unsigned item = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned u = (blockIdx.x * 192 + item + 1) * 2654435761u;
  const int i = int(u >> 7) % 41 - 20;
  const short s = u >> 11;
  const unsigned char c = u >> 19;
  const long l = long(u) * 0x9e3779b9L * (i | 1) / 64;
  const float f = i * 0.37f;
  const double d = s / 7.0;
  const _Float16 h = f;
  const Colour e = Colour(u % 3);
  tile[item] = i * 3;
  int own[2] = {i + 1, s};
  int* const p = u % 5 == 0 ? own : u % 5 == 1 ? &tile[item & ~1] : data + c % 32;
  Record r{{short(i * 9)}, i / 2, u >> 13, {f, -f, 0.5f}, u % 4 == 0 ? nullptr : p};
  __syncthreads();
  if (u % 16 == 3) return;
  asm volatile("s_nop 0");  // @kernel
  USE_ALL();
  callee(i, u, s, c, l, f, d, h, e, r, p, count);
  Holder{i, u, s, c, l, f, d, h, e, r, p, count}.method();
  [&] {
    asm volatile("s_nop 0");  // @lambda
    USE_ALL();
    data[64] = count + table[c % 16] + managed;
  }();
}

int main() {
  int* data = nullptr;
  CHECK(hipMallocManaged(&data, 65 * sizeof(int)));
  for (int k = 0; k < 64; ++k) data[k] = k * k % 23 - 9;
  for (;;) {
    mix<<<4, dim3(24, 7)>>>(data, 11);  // @launch
    CHECK(hipDeviceSynchronize());
  }
}
