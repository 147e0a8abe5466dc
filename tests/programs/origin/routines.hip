// Routines that give back a NaN of their own, and atomics of which only one lane's counts.
#include "../check.h"

struct Results {
  float remainder, area, sine, passed, widened, sum;
  int greatest;
};

__global__ void call(Results* out, float zero) {
  out->remainder = fmodf(3, zero);  // @remainder
  out->area = acoshf(zero);  // @area
  out->sine = sin(1.0 / zero);  // @sine
  const float quotient = zero / zero;  // @quotient
  out->passed = tanhf(quotient);
  out->widened = pow(double{quotient}, 2.5);
}

__global__ void gather(Results* out, float large) {
  const int id = threadIdx.x;
  const float term = id == 1 ? large * large : id == 2 ? -large * large : 1;
  atomicAdd(&out->sum, term);  // @sum
  atomicMax(&out->greatest, id == 73 ? 100 + id : id / 2);  // @greatest
}

Results* out;

int main() {
  CHECK(hipMalloc(&out, sizeof *out));
  CHECK(hipMemset(out, 0, sizeof *out));
  call<<<1, 1>>>(out, 0);
  gather<<<1, 192>>>(out, 1e30f);
  CHECK(hipDeviceSynchronize());
  std::puts("done");  // @report
}
