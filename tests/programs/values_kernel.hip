// HIP's own number types, and a lambda's captures, in a kernel.
#include <hip/hip_runtime.h>

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

struct Particle {
  float3 position;
  __half mass;
};

__global__ void kinds(float* out) {
  __half half = __float2half(1.5f);
  __half2 pair = __floats2half2_rn(1, -2);
  hip_bfloat16 brain(2.5f);
  _Float16 native = 0.25f;
  float4 colour = make_float4(1, 2, 3, threadIdx.x);
  uchar2 bytes = make_uchar2(65, 10);
  Particle particle = {make_float3(4, 5, 6), half};
  int bias = 7;
  auto shade = [bias, &colour](int scale) {
    return colour.y * scale + bias;  // @lambda
  };
  float sum = shade(3) + float(brain) + native + bytes.x + particle.position.z + __low2float(pair);
  out[threadIdx.x] = sum + __half2float(half);  // @ready
}

int main() {
  float* out;
  if (hipMalloc(&out, 4 * sizeof(float)) != hipSuccess) return 1;
  kinds<<<1, 4>>>(out);
  return hipDeviceSynchronize();
}
