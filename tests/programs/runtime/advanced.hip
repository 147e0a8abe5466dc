// What fewer programs ask of the runtime.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
#include <unistd.h>

#include "features.h"

__global__ void count_up(int* counter, int times) {
  for (int i = 0; i < times; ++i) atomicAdd_system(counter, 1);
}

__global__ void use_heap(int* sums) {
  int* block = static_cast<int*>(malloc(16 * sizeof(int)));
  if (block == nullptr) return;
  for (int i = 0; i < 16; ++i) __atomic_store_n(&block[i], i + threadIdx.x, __ATOMIC_RELAXED);
  __syncthreads();
  for (int i = 0; i < 16; ++i) sums[threadIdx.x] += __atomic_load_n(&block[i], __ATOMIC_RELAXED);
  free(block);
}

// Each round, every block takes the value of its neighbour.
__global__ void rotate(int* values, int rounds) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int next = values[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0) values[blockIdx.x] = next;
    grid.sync();
  }
}

__global__ void pass_on(int* turn, int mine) {
  while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != mine) {
  }
  __atomic_store_n(turn, mine + 1, __ATOMIC_RELEASE);
}

__constant__ int offsets[4];
__managed__ int total;

__global__ void sum_offsets() { atomicAdd(&total, offsets[threadIdx.x]); }

std::vector<int> filled(size_t count, int value) { return std::vector<int>(count, value); }

void several_gpus() {
  constexpr int kCount = 1 << 12;
  int gpus = 0;
  CHECK(hipGetDeviceCount(&gpus));
  std::printf("%d GPUs\n", gpus);
  std::vector<int*> data;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    data.push_back(on_device<int>(kCount));
    if (gpu == 0) CHECK(hipMemset(data[0], 0, kCount * sizeof(int)));
    if (gpu != 0) CHECK(hipMemcpyPeer(data[gpu], gpu, data[gpu - 1], gpu - 1, kCount * sizeof(int)));
    add<<<kCount / 256, 256>>>(data[gpu], 1);
    CHECK(hipDeviceSynchronize());
    hipPointerAttribute_t attributes;
    CHECK(hipPointerGetAttributes(&attributes, data[gpu]));
    REQUIRE(attributes.device == gpu);
  }
  REQUIRE(download(data.back(), kCount) == filled(kCount, gpus));

  // Each has memory of its own.
  size_t available = 0, size = 0;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    CHECK(hipMemGetInfo(&available, &size));
    on_device<char>(size / 4 * 3);
  }
  CHECK(hipSetDevice(0));
}

void peer_access() {
  int can = 0;
  CHECK(hipDeviceCanAccessPeer(&can, 1, 0));
  REQUIRE(can == 1);
  int* data = on_device<int>(256);
  CHECK(hipMemset(data, 0, 256 * sizeof(int)));
  hipEvent_t cleared;
  CHECK(hipEventCreate(&cleared));
  CHECK(hipEventRecord(cleared));
  CHECK(hipSetDevice(1));
  CHECK(hipDeviceEnablePeerAccess(0, 0));
  CHECK(hipStreamWaitEvent(nullptr, cleared, 0));
  add<<<1, 256>>>(data, 9);
  CHECK(hipDeviceSynchronize());
  CHECK(hipSetDevice(0));
  REQUIRE(download(data, 256) == filled(256, 9));
}

void copies_3d() {
  constexpr size_t kX = 20, kY = 6, kZ = 5, kRow = kX * sizeof(int);
  std::vector<int> values = ramp(kX * kY * kZ), back(values.size(), -1);
  hipPitchedPtr first, second;
  for (hipPitchedPtr* box : {&first, &second}) CHECK(hipMalloc3D(box, make_hipExtent(kRow, kY, kZ)));
  CHECK(hipMemset3D(second, 0, make_hipExtent(kRow, kY, kZ)));
  const auto copy = [](hipPitchedPtr to, hipPitchedPtr from, hipPos origin, hipExtent extent, hipMemcpyKind kind) {
    hipMemcpy3DParms parameters = {};
    parameters.dstPtr = to;
    parameters.srcPtr = from;
    parameters.dstPos = parameters.srcPos = origin;
    parameters.extent = extent;
    parameters.kind = kind;
    CHECK(hipMemcpy3D(&parameters));
  };
  copy(first, make_hipPitchedPtr(values.data(), kRow, kRow, kY), {}, {kRow, kY, kZ}, hipMemcpyHostToDevice);
  copy(second, first, {2 * sizeof(int), 1, 3}, {7 * sizeof(int), 4, 2}, hipMemcpyDeviceToDevice);
  copy(make_hipPitchedPtr(back.data(), kRow, kRow, kY), second, {}, {kRow, kY, kZ}, hipMemcpyDeviceToHost);
  for (size_t i = 0; i < back.size(); ++i) {
    const bool inside = i % kX - 2 < 7 && i / kX % kY - 1 < 4 && i / kX / kY >= 3;
    REQUIRE(back[i] == (inside ? values[i] : 0));
  }
}

void registered_atomics() {
  std::vector<int> words(1 << 12);
  CHECK(hipHostRegister(words.data(), words.size() * sizeof(int), hipHostRegisterMapped));
  int* device = nullptr;
  CHECK(hipHostGetDevicePointer(reinterpret_cast<void**>(&device), words.data(), 0));
  count_up<<<8, 64>>>(device, 8);
  CHECK(hipDeviceSynchronize());
  REQUIRE(words[0] == 8 * 64 * 8);
  CHECK(hipHostUnregister(words.data()));
}

void device_heap() {
  int* sums = managed<int>(96);
  use_heap<<<1, 96>>>(sums);
  CHECK(hipDeviceSynchronize());
  for (int i = 0; i < 96; ++i) REQUIRE(sums[i] == 120 + 16 * i);
}

// As many blocks as the runtime says can be resident.
void cooperative() {
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));
  int per_unit = 0, rounds = 2;
  CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, rotate, 256, 0));
  const int blocks = per_unit * properties.multiProcessorCount;
  REQUIRE(properties.cooperativeLaunch == 1 && blocks > 1);
  int* values = managed<int>(blocks);
  std::iota(values, values + blocks, 0);
  void* arguments[] = {&values, &rounds};
  CHECK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), dim3(blocks), dim3(256), arguments, 0, nullptr));
  CHECK(hipDeviceSynchronize());
  for (int i = 0; i < blocks; ++i) REQUIRE(values[i] == (i + rounds) % blocks);
}

void stream_ordered() {
  const hipStream_t stream = new_stream();
  std::vector<int> result(1024);
  for (int round = 0; round < 3; ++round) {
    int* data = nullptr;
    CHECK(hipMallocAsync(reinterpret_cast<void**>(&data), 4096, stream));
    CHECK(hipMemsetAsync(data, 0, 4096, stream));
    add<<<4, 256, 0, stream>>>(data, round);
    CHECK(hipMemcpyAsync(result.data(), data, 4096, hipMemcpyDeviceToHost, stream));
    CHECK(hipFreeAsync(data, stream));
    CHECK(hipStreamSynchronize(stream));
    REQUIRE(result == filled(1024, round));
  }
}

// The first that is launched can end only after all the others.
void many_streams() {
  constexpr int kStreams = 10;
  int* turn = managed<int>(1);
  std::vector<hipStream_t> streams(kStreams);
  for (hipStream_t& stream : streams) stream = new_stream();
  for (int i = 0; i < kStreams; ++i) pass_on<<<1, 1, 0, streams[i]>>>(turn, kStreams - 1 - i);
  CHECK(hipDeviceSynchronize());
  REQUIRE(*turn == kStreams);
}

void special_streams() {
  int least = 0, greatest = 0;
  CHECK(hipDeviceGetStreamPriorityRange(&least, &greatest));
  hipStream_t streams[3];
  const uint32_t mask = 0xf;
  CHECK(hipStreamCreateWithPriority(&streams[0], hipStreamDefault, least));
  CHECK(hipStreamCreateWithPriority(&streams[1], hipStreamDefault, greatest));
  CHECK(hipExtStreamCreateWithCUMask(&streams[2], 1, &mask));
  int* count = managed<int>(1);
  for (const hipStream_t stream : streams) count_up<<<1, 64, 0, stream>>>(count, 1);
  for (const hipStream_t stream : streams) {
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipStreamDestroy(stream));
  }
  REQUIRE(*count == 3 * 64);
}

void stream_values() {
  uint32_t* flag = nullptr;
  CHECK(hipExtMallocWithFlags(reinterpret_cast<void**>(&flag), 8, hipMallocSignalMemory));
  *flag = 0;
  int* count = managed<int>(1);
  const hipStream_t waiter = new_stream(), writer = new_stream();
  CHECK(hipStreamWaitValue32(waiter, flag, 5, hipStreamWaitValueEq, ~0U));
  pass_on<<<1, 1, 0, waiter>>>(count, 1);
  add<<<1, 1, 0, writer>>>(count, 1);
  CHECK(hipStreamWriteValue32(writer, flag, 5, 0));
  CHECK(hipStreamSynchronize(waiter));
  REQUIRE(*count == 2);
}

void kinds_of_memory() {
  int *pinned = nullptr, *fine = nullptr, *moved = managed<int>(1024);
  CHECK(hipHostMalloc(&pinned, 4096, hipHostMallocCoherent));
  CHECK(hipExtMallocWithFlags(reinterpret_cast<void**>(&fine), 4096, hipDeviceMallocFinegrained));
  CHECK(hipMemAdvise(moved, 4096, hipMemAdviseSetPreferredLocation, 0));
  CHECK(hipMemPrefetchAsync(moved, 4096, 0));
  for (int* memory : {pinned, fine, moved}) {
    CHECK(hipMemset(memory, 0, 4096));
    add<<<4, 256>>>(memory, 3);
    REQUIRE(download(memory, 1024) == filled(1024, 3));
  }
  CHECK(hipMemPrefetchAsync(moved, 4096, hipCpuDeviceId));
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(offsets), ramp(4).data(), 4 * sizeof(int)));
  sum_offsets<<<1, 4>>>();
  CHECK(hipDeviceSynchronize());
  REQUIRE(total == 6);
}

// One buffer at two addresses.
void virtual_memory() {
  hipMemAllocationProp properties = {};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  const hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
  size_t size = 0;
  CHECK(hipMemGetAllocationGranularity(&size, &properties, hipMemAllocationGranularityMinimum));
  hipMemGenericAllocationHandle_t buffer;
  CHECK(hipMemCreate(&buffer, size, &properties, 0));
  int* views[2];
  for (int*& view : views) {
    CHECK(hipMemAddressReserve(reinterpret_cast<void**>(&view), size, 0, nullptr, 0));
    CHECK(hipMemMap(view, size, 0, buffer, 0));
    CHECK(hipMemSetAccess(view, size, &access, 1));
  }
  CHECK(hipMemset(views[0], 0, size));
  add<<<1, 256>>>(views[0], 4);
  add<<<1, 256>>>(views[1], 3);
  REQUIRE(download(views[0], 256) == filled(256, 7));
  for (int* view : views) {
    CHECK(hipMemUnmap(view, size));
    CHECK(hipMemAddressFree(view, size));
  }
  CHECK(hipMemRelease(buffer));
}

void export_memory() {
  int* data = on_device<int>(256);
  CHECK(hipMemset(data, 0, 256 * sizeof(int)));
  CHECK(hipDeviceSynchronize());
  hipIpcMemHandle_t handle;
  CHECK(hipIpcGetMemHandle(&handle, data));
  FILE* child = popen(("/proc/" + std::to_string(getpid()) + "/exe ipc_import").c_str(), "w");
  std::fwrite(&handle, sizeof handle, 1, child);
  REQUIRE(pclose(child) == 0);
  REQUIRE(download(data, 256) == filled(256, 11));
}

void import_memory() {
  hipIpcMemHandle_t handle;
  REQUIRE(std::fread(&handle, sizeof handle, 1, stdin) == 1);
  int* data = nullptr;
  // hipIpcMemLazyEnablePeerAccess, whose value in the header need not be the runtime's.
  int version = 0;
  CHECK(hipRuntimeGetVersion(&version));
  CHECK(hipIpcOpenMemHandle(reinterpret_cast<void**>(&data), handle, version >= 60000000 ? 1 : 0));
  add<<<1, 256>>>(data, 11);
  CHECK(hipDeviceSynchronize());
  CHECK(hipIpcCloseMemHandle(data));
}

void reset() {
  CHECK(hipDeviceReset());
  int* count = managed<int>(1);
  add<<<1, 1>>>(count, 1);
  CHECK(hipDeviceSynchronize());
  REQUIRE(*count == 1);
}

int main(int argc, char** argv) {
  return run_features(argc, argv, {
      {"gpus", several_gpus},
      {"peer_access", peer_access},
      {"copies_3d", copies_3d},
      {"registered_atomics", registered_atomics},
      {"device_heap", device_heap},
      {"cooperative", cooperative},
      {"stream_ordered", stream_ordered},
      {"many_streams", many_streams},
      {"special_streams", special_streams},
      {"stream_values", stream_values},
      {"kinds_of_memory", kinds_of_memory},
      {"virtual_memory", virtual_memory},
      {"ipc", export_memory},
      {"ipc_import", import_memory},
      {"reset", reset},
      {"fault_on_second", [] {
         CHECK(hipSetDevice(1));
         add<<<1, 1>>>(reinterpret_cast<int*>(0x123450000), 1);
       }},
  });
}
