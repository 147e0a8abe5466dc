// Gives each sensor's readings a mean of 0 and a deviation of 1. It has two bugs, which
// docs/tutorial.md finds.
#include "check.h"

constexpr int kSensors = 8, kReadings = 50, kCount = kSensors * kReadings;

__global__ void measure(const float* in, float* mean, float* deviation) {
  const int sensor = threadIdx.x;
  float sum = 0, squares = 0;
  for (int i = 0; i < kReadings; ++i) {
    const float reading = in[sensor * kReadings + i];
    sum += reading;
    squares += reading * reading;
  }
  mean[sensor] = sum / kReadings;
  const float variance = squares / kReadings - mean[sensor] * mean[sensor];
  deviation[sensor] = sqrtf(variance);
}

__global__ void scale(float* data, const float* mean, const float* deviation) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > kCount) return;
  data[i] = (data[i] - mean[i / kReadings]) / deviation[i / kReadings];
}

int main() {
  float host[kCount];
  for (int i = 0; i < kCount; ++i) host[i] = (i / kReadings == 5 ? 101310 : 20) + i % 10;

  float *data, *mean, *deviation;
  CHECK(hipMalloc(&data, sizeof host));
  CHECK(hipMalloc(&mean, kSensors * sizeof(float)));
  CHECK(hipMalloc(&deviation, kSensors * sizeof(float)));
  CHECK(hipMemcpy(data, host, sizeof host, hipMemcpyHostToDevice));
  measure<<<1, kSensors>>>(data, mean, deviation);
  scale<<<(kCount + 127) / 128, 128>>>(data, mean, deviation);
  CHECK(hipMemcpy(host, data, sizeof host, hipMemcpyDeviceToHost));

  float squares = 0;
  for (const float value : host) squares += value * value;
  std::printf("mean square: %.2f, and it should be 1.00\n", squares / kCount);
}
