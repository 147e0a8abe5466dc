// Matrix products by way of the target's builtins, and arithmetic on narrow floats, compared with the
// host. Every line of output ends in "0 wrong".
#include "compare.h"

// These need hip_runtime.h first.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

// Holds A, the transpose of B, and the product. The elements are small, so that all is exact.
constexpr int kSide = 32, kDepth = 64;
struct Matrices {
  float a[kSide][kDepth], b[kSide][kDepth], d[kSide][kSide];
};

__device__ _Float16 to_half(float value) { return value; }
__device__ short to_brain(float value) { return bits_as<uint32_t>(value) >> 16; }
__device__ signed char to_byte(float value) { return value; }

template <class Packed, int Count, class Convert>
__device__ Packed pack(const float* from, Convert convert) {
  decltype(convert(0)) elements[Count];
  for (int i = 0; i < Count; ++i) elements[i] = convert(from[i]);
  Packed packed;
  __builtin_memcpy(&packed, elements, sizeof packed);
  return packed;
}

#if defined(__gfx1100__)
constexpr int kLanes = __AMDGCN_WAVEFRONT_SIZE, kSums = 256 / kLanes;

template <class Packed, class Sum, class Convert, class Step>
__device__ void multiply(Matrices& m, Convert convert, Step step) {
  const int lane = threadIdx.x;
  if (lane >= kLanes) return;
  for (int tile = 0; tile < 4; ++tile) {
    const int top = tile / 2 * 16, left = tile % 2 * 16;
    Vector<Sum, kSums> sums = 0;
    for (int k = 0; k < kDepth; k += 16) {
      sums = step(pack<Packed, 16>(&m.a[top + lane % 16][k], convert), pack<Packed, 16>(&m.b[left + lane % 16][k], convert), sums);
    }
    for (int n = 0; n < kSums; ++n) m.d[top + n * kLanes / 16 + lane / 16][left + lane % 16] = sums[n];
  }
}

#if __AMDGCN_WAVEFRONT_SIZE == 32
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32
#else
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w64
#endif

__device__ void product(Matrices& m, int kind) {
  if (kind == 0) multiply<Vector<_Float16, 16>, float>(m, to_half, [](auto a, auto b, auto c) { return WMMA(f32_16x16x16_f16)(a, b, c); });
  if (kind == 1) multiply<Vector<short, 16>, float>(m, to_brain, [](auto a, auto b, auto c) { return WMMA(f32_16x16x16_bf16)(a, b, c); });
  if (kind >= 2) multiply<Vector<int, 4>, int>(m, to_byte, [](auto a, auto b, auto c) { return WMMA(i32_16x16x16_iu8)(true, a, true, b, c, false); });
}
#elif defined(__HIP_DEVICE_COMPILE__)
// A lane has `Run` elements of each factor.
template <class Packed, class Sum, int Side, int Run, class Convert, class Step>
__device__ void multiply(Matrices& m, Convert convert, Step step) {
  constexpr int kGroups = 64 / Side, kSums = Side * Side / 64, kBand = sizeof(Sum) == 8 ? 1 : 4;
  const int line = threadIdx.x % Side, group = threadIdx.x / Side;
  for (int top = 0; top < kSide; top += Side) {
    for (int left = 0; left < kSide; left += Side) {
      Vector<Sum, kSums> sums = 0;
      for (int k = group * Run; k < kDepth; k += kGroups * Run) {
        sums = step(pack<Packed, Run>(&m.a[top + line][k], convert), pack<Packed, Run>(&m.b[left + line][k], convert), sums);
      }
      for (int n = 0; n < kSums; ++n) m.d[top + (n / kBand * kGroups + group) * kBand + n % kBand][left + line] = sums[n];
    }
  }
}

#define MFMA(name) [](auto a, auto b, auto c) { return __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0); }

__device__ void product(Matrices& m, int kind) {
  if (kind == 0) multiply<Vector<_Float16, 4>, float, 32, 4>(m, to_half, MFMA(f32_32x32x8f16));
  if (kind == 1) multiply<Vector<short, 4>, float, 16, 4>(m, to_brain, MFMA(f32_16x16x16bf16_1k));
  if (kind == 2) multiply<double, double, 16, 1>(m, [](float value) -> double { return value; }, MFMA(f64_16x16x4f64));
#ifdef __gfx942__
  const auto to_fp8 = [](float value) -> char { return __builtin_amdgcn_cvt_pk_fp8_f32(value, 0, 0, false); };
  if (kind == 3) multiply<long, int, 32, 8>(m, to_byte, MFMA(i32_32x32x16_i8));
  if (kind == 4) multiply<long, float, 16, 8>(m, to_fp8, MFMA(f32_16x16x32_fp8_fp8));
#else
  if (kind == 3) multiply<int, int, 32, 4>(m, to_byte, MFMA(i32_32x32x8i8));
  if (kind == 4) multiply<float, float, 16, 1>(m, [](float value) { return value; }, MFMA(f32_16x16x4f32));
#endif
}
#else
__device__ void product(Matrices& m, int kind);
#endif

__global__ void multiply_matrices(Matrices* m, int kind) { product(*m, kind); }

void compare_products() {
  Matrices* m;
  CHECK(hipHostMalloc(&m, sizeof *m));
  std::mt19937 random(5);
  int wrong = 0;
  for (int kind = 0; kind < 5; ++kind) {
    for (int n = 0; n < kSide * kDepth; ++n) {
      m->a[n / kDepth][n % kDepth] = int(random() % 15) - 7;
      m->b[n / kDepth][n % kDepth] = int(random() % 15) - 7;
    }
    multiply_matrices<<<1, 64>>>(m, kind);
    CHECK(hipDeviceSynchronize());
    for (int n = 0; n < kSide * kSide; ++n) {
      float sum = 0;
      for (int k = 0; k < kDepth; ++k) sum += m->a[n / kSide][k] * m->b[n % kSide][k];
      if (sum != m->d[n / kSide][n % kSide] && ++wrong <= 8) std::printf("product %d, element %d\n", kind, n);
    }
  }
  std::printf("products: %d wrong\n", wrong);
}

struct NarrowFloats {
  BOTH void operator()(uint64_t x, uint64_t y, uint64_t z, Results& out) const {
    // Few enough bits for halves to hold the results.
    const float a = (int(x % 61) - 30) / 4.0f, b = (int(y % 31) - 15) / 2.0f, c = z % 97;
    const hip_bfloat16 brain = hip_bfloat16(a / 3) * hip_bfloat16(c) + hip_bfloat16(b);
    out.integer(brain.data);
#ifdef __HIP_DEVICE_COMPILE__
    const __half2 p = __floats2half2_rn(a, b), q = __floats2half2_rn(b, c);
    const __half2 fused = __hfma2(p, q, __lowhigh2highlow(q));
    out.real(__low2float(fused));
    out.real(__high2float(fused));
    out.real(__half2float(hfloor(__low2half(p))));
    out.real(__half2float(hsqrt(__high2half(q))), 1e-3);
    out.real(__half2float(hexp2(__low2half(p))), 1e-3);
    out.real(__builtin_amdgcn_fdot2(Vector<_Float16, 2>{to_half(a), to_half(b)}, Vector<_Float16, 2>{to_half(b), to_half(c)}, c, false));
#else
    for (const float exact : {a * b + c, b * c + b, std::floor(a)}) out.real(exact);
    out.real(std::sqrt(c), 1e-3);
    out.real(std::exp2(a), 1e-3);
    out.real(a * b + b * c + c);
#endif
  }
};

int main() {
  compare_products();
  compare<NarrowFloats>("narrow floats");
}
