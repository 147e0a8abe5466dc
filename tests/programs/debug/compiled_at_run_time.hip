// Compiles a kernel with hiprtc, and frees its image before launching it.
#include <hip/hiprtc.h>

#include <algorithm>
#include <vector>

#include "../check.h"

constexpr const char* kSource = R"(extern "C" __global__ void made_late(int* out, int value) {
  *out = value;
})";

int main() {
  hiprtcProgram program;
  const char* options[] = {"-g", "-O0"};
  if (hiprtcCreateProgram(&program, kSource, "late.hip", 0, nullptr, nullptr) != HIPRTC_SUCCESS ||
      hiprtcCompileProgram(program, 2, options) != HIPRTC_SUCCESS) {
    return 3;
  }
  size_t size = 0;
  hiprtcGetCodeSize(program, &size);
  std::vector<char> image(size);
  hiprtcGetCode(program, image.data());

  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoadData(&module, image.data()));
  CHECK(hipModuleGetFunction(&kernel, module, "made_late"));
  std::fill(image.begin(), image.end(), 0);

  int* out = nullptr;
  int value = 42;
  CHECK(hipMalloc(&out, sizeof(int)));
  void* arguments[] = {&out, &value};
  CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(hipMemcpy(&value, out, sizeof value, hipMemcpyDeviceToHost));
  std::printf("value is %d\n", value);
}
