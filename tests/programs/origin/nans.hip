// `healthy` makes no NaN that its source shows. Each line of `sick` with a label makes one.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "../check.h"

template <class T>
__device__ T awkward(T x) {
  const auto count = [](auto... results) { return (isnan(results) + ...); };
  return count(1 / x, x / 3, sqrt(fabs(x)), rsqrt(fabs(x)), log(fabs(x)), exp(x), tanh(x), atan(x),
               cbrt(x), hypot(x, x), erf(x), expm1(x), asinh(x), atan2(x, x), pow(fabs(x), x),
               x > 0 ? sqrt(x) : 0, isinf(x) ? 0 : sin(x), log1p(fabs(x)));
}

__global__ void healthy(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = awkward(x) + awkward<double>(x);
}

__global__ void pass_on(const float* in, float* out) {
  out[0] = powf(in[0], 1.5f) + sqrtf(in[0]) * in[0] / 2;
}

__global__ void sick(float zero, float infinity, float* out, double* wide, __half* narrow) {
  const int id = threadIdx.x;
  const float hole = id == 70 ? zero : 1;
  const float peak = id == 3 ? infinity : 1;
  out[id] = zero / hole;  // @quotient
  out[128 + id] = peak - infinity;  // @difference
  wide[id] = sqrt(hole - 0.25);  // @root
  out[256 + id] = powf(hole - 0.5f, 0.5f);  // @power
  narrow[id] = __hmul(__float2half(peak), __float2half(zero));  // @half
  if (peak * zero < 1) out[384 + id] = 1;  // @compared
}

int main() {
  const float inputs[] = {0, -0.0f, 1, -2.5f, 1e-42f, 3e38f, -3e38f, INFINITY, -INFINITY, NAN};
  float *in, *out;
  double* wide;
  CHECK(hipHostMalloc(&in, sizeof inputs));
  CHECK(hipHostMalloc(&out, 512 * sizeof(float)));
  CHECK(hipMalloc(&wide, 256 * sizeof(double)));
  std::copy_n(inputs, 10, in);
  healthy<<<1, 9>>>(in, out);
  pass_on<<<1, 1>>>(in + 9, out + 9);
  CHECK(hipDeviceSynchronize());
  float nans = 0;
  for (int i = 0; i < 9; ++i) nans += out[i];
  std::printf("%g NaNs\n", nans);
  std::fflush(stdout);  // @between
  sick<<<1, 128>>>(0, INFINITY, out, wide, reinterpret_cast<__half*>(wide + 128));
  CHECK(hipDeviceSynchronize());
}
