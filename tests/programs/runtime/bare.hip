// Needs neither HIP's headers nor its device libraries, so that any clang builds it in any format.
struct dim3 {
  constexpr dim3(unsigned size) : x(size) {}
  unsigned x, y = 1, z = 1;
};

extern "C" {
int printf(const char*, ...);
int hipMallocManaged(int**, unsigned long, unsigned);
int hipDeviceSynchronize();
int hipGetLastError();
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void* = nullptr);
int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
}

__attribute__((global)) void square(int* out) {
  const int id = __builtin_amdgcn_workitem_id_x();
  out[id] = id * id;  // @store
}

// With an argument, the kernel gets memory that the runtime has never heard of.
int main(int argc, char**) {
  int* out = new int[64]{};
  if (argc == 1 && hipMallocManaged(&out, 64 * sizeof(int), 1) != 0) return 2;
  square<<<1, 64>>>(out);
  if (hipGetLastError() != 0 || hipDeviceSynchronize() != 0) return 3;
  printf("last is %d\n", out[63]);
}
