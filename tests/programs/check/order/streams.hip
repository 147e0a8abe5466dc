// Races between dispatches and copies. The line `@NAME` is blamed, and `@NAME_other` is the other
// party unless that is on the same line.
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "cases.h"

constexpr size_t kCount = 256, kBytes = kCount * sizeof(int);

// Each case has a kernel of its own, so that it has a report of its own.
#define KERNEL(name) __global__ void name(int* data) { data[threadIdx.x] = 3 * data[threadIdx.x] + 1; }
#define ON(stream) <<<1, kCount, 0, stream>>>
KERNEL(step)

hipEvent_t new_event() {
  hipEvent_t event;
  CHECK(hipEventCreate(&event));
  return event;
}

void hand_over(hipStream_t from, hipStream_t to) {
  const hipEvent_t event = new_event();
  CHECK(hipEventRecord(event, from));
  CHECK(hipStreamWaitEvent(to, event, 0));
}

KERNEL(lucky)  // @lucky
template <bool Fixed>
void run_lucky() {
  int* const data = zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  lucky ON(first)(data);
  usleep(50'000);
  if (Fixed) hand_over(first, second);
  lucky ON(second)(data);
}

KERNEL(blocking_streams)  // @blocking_streams
template <bool Fixed>
void run_blocking_streams() {
  int *const data = zeros(), *const other = zeros();
  const hipStream_t first = new_stream(hipStreamDefault), second = new_stream(hipStreamDefault);
  blocking_streams ON(first)(data);
  if (Fixed) step ON(nullptr)(other);
  blocking_streams ON(second)(data);
}

KERNEL(wait_before_record)  // @wait_before_record
template <bool Fixed>
void run_wait_before_record() {
  int* const data = zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  const hipEvent_t event = new_event();
  if (!Fixed) CHECK(hipStreamWaitEvent(second, event, 0));
  wait_before_record ON(first)(data);
  CHECK(hipEventRecord(event, first));
  if (Fixed) CHECK(hipStreamWaitEvent(second, event, 0));
  wait_before_record ON(second)(data);
}

KERNEL(wrong_stream)  // @wrong_stream
template <bool Fixed>
void run_wrong_stream() {
  int* const data = zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  wrong_stream ON(first)(data);
  CHECK(hipStreamSynchronize(Fixed ? first : second));
  wrong_stream ON(second)(data);
}

KERNEL(upload)  // @upload
template <bool Fixed>
void run_upload() {
  int *const data = zeros(), *const host = pinned_zeros();
  const hipStream_t copying = new_stream(), working = new_stream();
  CHECK(hipMemcpyAsync(data, host, kBytes, hipMemcpyHostToDevice, copying));  // @upload_other
  if (Fixed) hand_over(copying, working);
  upload ON(working)(data);
}

KERNEL(download)  // @download
template <bool Fixed>
void run_download() {
  int* const data = zeros();
  int result = 0;
  download ON(new_stream(Fixed ? hipStreamDefault : hipStreamNonBlocking))(data);
  CHECK(hipMemcpy(&result, data, sizeof result, hipMemcpyDeviceToHost));  // @download_other
}

template <bool Fixed>
void run_copies() {
  int *const from = zeros(), *const to = zeros(), *const host = pinned_zeros();
  const hipStream_t first = new_stream(), second = Fixed ? first : new_stream();
  CHECK(hipMemcpyAsync(to, from, kBytes, hipMemcpyDeviceToDevice, first));  // @copies
  CHECK(hipMemcpyAsync(host, to, kBytes, hipMemcpyDeviceToHost, second));  // @copies_other
}

void launch_twice(hipGraph_t graph) {
  hipGraphExec_t instance;
  const hipStream_t stream = new_stream();
  CHECK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  CHECK(hipGraphLaunch(instance, stream));
  CHECK(hipGraphLaunch(instance, stream));
}

hipGraphNode_t add_kernel(hipGraph_t graph, void (*kernel)(int*), int* data, std::vector<hipGraphNode_t> after) {
  void* arguments[] = {&data};
  hipKernelNodeParams parameters{};
  parameters.func = reinterpret_cast<void*>(kernel);
  parameters.gridDim = 1;
  parameters.blockDim = kCount;
  parameters.kernelParams = arguments;
  hipGraphNode_t node;
  CHECK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &parameters));
  return node;
}

KERNEL(missing_edge)  // @missing_edge
template <bool Fixed>
void run_missing_edge() {
  int *const data = zeros(), *const other = zeros();
  hipGraph_t graph;
  CHECK(hipGraphCreate(&graph, 0));
  const hipGraphNode_t root = add_kernel(graph, step, data, {});
  const hipGraphNode_t left = add_kernel(graph, missing_edge, data, {root});
  const hipGraphNode_t middle = add_kernel(graph, step, other, {Fixed ? left : root});
  const hipGraphNode_t right = add_kernel(graph, missing_edge, data, {middle});
  add_kernel(graph, step, data, {left, right});
  launch_twice(graph);
}

KERNEL(captured_fork)  // @captured_fork
template <bool Fixed>
void run_captured_fork() {
  int *const data = zeros(), *const host = pinned_zeros();
  const hipStream_t trunk = new_stream(), branch = new_stream();
  hipGraph_t graph;
  CHECK(hipStreamBeginCapture(trunk, hipStreamCaptureModeGlobal));
  CHECK(hipMemsetAsync(data, 1, 2 * kBytes, trunk));
  hand_over(trunk, branch);
  captured_fork ON(branch)(data);
  step ON(trunk)(data + kCount);
  if (Fixed) hand_over(branch, trunk);
  CHECK(hipMemcpyAsync(host, data, 2 * kBytes, hipMemcpyDeviceToHost, trunk));  // @captured_fork_other
  if (!Fixed) hand_over(branch, trunk);
  step ON(trunk)(data);
  CHECK(hipStreamEndCapture(trunk, &graph));
  launch_twice(graph);
}

void run_host_waits() {
  int* const data = zeros();
  const hipEvent_t event = new_event();
  std::vector<hipStream_t> streams(8);
  for (hipStream_t& stream : streams) stream = new_stream();
  std::vector<int> pageable(kCount);
  int* const spare = zeros();

  step ON(streams[0])(data);
  while (hipStreamQuery(streams[0]) != hipSuccess) usleep(100);
  step ON(streams[1])(data);
  CHECK(hipEventRecord(event, streams[1]));
  while (hipEventQuery(event) != hipSuccess) usleep(100);
  static_cast<void>(hipGetLastError());
  step ON(streams[2])(data);
  CHECK(hipEventRecord(event, streams[2]));
  CHECK(hipEventSynchronize(event));
  step ON(streams[3])(data);
  CHECK(hipMemcpyAsync(pageable.data(), data, kBytes, hipMemcpyDeviceToHost, streams[3]));
  step ON(streams[4])(data);
  CHECK(hipStreamDestroy(streams[4]));
  step ON(streams[5])(data);
  CHECK(hipFree(spare));
  CHECK(hipMemcpy(data, pageable.data(), kBytes, hipMemcpyHostToDevice));
  step ON(streams[6])(data);
}

void run_pipeline() {
  int *const data = zeros(), *const host = pinned_zeros(), *const table = pinned_zeros();
  const hipStream_t streams[] = {new_stream(), new_stream(), new_stream()};
  for (int chunk = 0; chunk < 30; ++chunk) {
    const hipStream_t stream = streams[chunk % 3];
    int* const part = data + chunk % 3 * kCount;
    CHECK(hipMemcpyAsync(part, table, kBytes, hipMemcpyHostToDevice, stream));
    step ON(stream)(part);
    CHECK(hipMemcpyAsync(host + chunk % 3 * kCount, part, kBytes, hipMemcpyDeviceToHost, stream));
  }
}

void run_threads() {
  int* const data = zeros();
  for (int i = 0; i < 3; ++i) {
    std::thread([=] {
      step ON(hipStreamPerThread)(data);
      CHECK(hipStreamSynchronize(hipStreamPerThread));
    }).join();
  }
}

void run_callback() {
  int* const data = zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  static std::atomic<bool> is_done;
  step ON(first)(data);
  CHECK(hipStreamAddCallback(first, [](hipStream_t, hipError_t, void*) { is_done = true; }, nullptr, 0));
  while (!is_done) usleep(100);
  step ON(second)(data);
}

__global__ void step_and_tell(int* data, volatile int* flag) {
  data[threadIdx.x] += 1;
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) *flag = 1;
}
void run_polling_host() {
  int* const data = zeros();
  volatile int* const flag = pinned_zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  step_and_tell ON(first)(data, flag);
  while (*flag == 0) usleep(100);
  step ON(second)(data);
}

void run_pool() {
  const hipStream_t streams[] = {new_stream(), new_stream()};
  for (int i = 0; i < 6; ++i) {
    int* data = nullptr;
    CHECK(hipMallocAsync(reinterpret_cast<void**>(&data), kBytes, streams[i % 2]));
    CHECK(hipMemsetAsync(data, i, kBytes, streams[i % 2]));
    step ON(streams[i % 2])(data);
    CHECK(hipFreeAsync(data, streams[i % 2]));
    usleep(5000);
  }
}

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {TWINS(lucky), TWINS(blocking_streams), TWINS(wait_before_record), TWINS(wrong_stream),
                    TWINS(upload), TWINS(download), TWINS(copies), TWINS(missing_edge), TWINS(captured_fork),
                    CORRECT(host_waits), CORRECT(pipeline), CORRECT(threads), CORRECT(callback),
                    CORRECT(polling_host), CORRECT(pool)});
}
