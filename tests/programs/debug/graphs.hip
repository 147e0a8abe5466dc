// Graphs of many shapes, one for each argument. Kernels are told which node they are meant to be.
#include <map>
#include <random>
#include <string>
#include <vector>

#include "../check.h"

__device__ int total;

__global__ void mark(int* out, int node, float weight) {
  out[node] += weight;  // @mark
}

// Nodes of this kernel differ only in the size of their shared memory, which is their number.
__global__ void twin(int* out) {
  const int node = ((const int*)__builtin_amdgcn_dispatch_ptr())[7];
  out[node] += 1;  // @twin
}

template <char Quote>
__global__ void quoted(const char* text) {}

void on_host(void* count) {
  ++*static_cast<int*>(count);  // @on_host
}

using Nodes = std::vector<hipGraphNode_t>;
int* out;
int* pinned;
hipStream_t stream;

struct Mark {
  Mark(int node, float weight = 1) : node(node), weight(weight) {}
  int node;
  float weight;
  void* arguments[3] = {&out, &node, &weight};
  hipKernelNodeParams parameters = {dim3(1), nullptr, (void*)mark, dim3(1), arguments, 0};
};

hipGraph_t new_graph() {
  hipGraph_t graph;
  CHECK(hipGraphCreate(&graph, 0));
  return graph;
}

hipGraphNode_t add(hipGraph_t graph, const Nodes& after, const hipKernelNodeParams& kernel) {
  hipGraphNode_t node;
  CHECK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel));  // @add
  return node;
}

hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t instance;
  CHECK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));  // @instantiate
  return instance;
}

void launch(hipGraphExec_t instance, int times = 1) {
  for (int i = 0; i < times; ++i) CHECK(hipGraphLaunch(instance, stream));  // @launch
}

void finish() {
  CHECK(hipStreamSynchronize(stream));  // @finish
}

void captured() {
  hipStream_t side;
  hipEvent_t fork, join;
  CHECK(hipStreamCreate(&side));
  CHECK(hipEventCreate(&fork));
  CHECK(hipEventCreate(&join));
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK(hipMemsetAsync(out, 0, 64, stream));  // @capture_memset
  CHECK(hipEventRecord(fork, stream));
  CHECK(hipStreamWaitEvent(side, fork, 0));
  mark<<<1, 1, 0, side>>>(out, 2, 0.5f);  // @capture_side
  mark<<<dim3(1, 2), 1, 0, stream>>>(out, 3, 0);
  CHECK(hipEventRecord(join, side));
  CHECK(hipStreamWaitEvent(stream, join, 0));
  mark<<<1, 1, 0, stream>>>(out, 4, 7);  // @capture_join
  CHECK(hipMemcpyAsync(pinned, out, 64, hipMemcpyDeviceToHost, stream));
  quoted<'"'><<<1, 1, 0, stream>>>("\\N & \"");
  hipGraph_t graph;
  CHECK(hipStreamEndCapture(stream, &graph));
  const hipGraphExec_t instance = instantiate(graph);
  CHECK(hipGraphDestroy(graph));
  launch(instance, 3);
  mark<<<1, 1, 0, stream>>>(out, 0, 1);  // @plain
  finish();
  std::printf("copied %d\n", pinned[4]);
}

void built() {
  const hipGraph_t child = new_graph(), graph = new_graph();
  add(child, {add(child, {}, Mark(9).parameters)}, Mark(10).parameters);

  int calls = 0;
  hipEvent_t event;
  CHECK(hipEventCreate(&event));
  hipGraphNode_t n[9];
  const hipMemsetParams fill = {out, 4, 1, 64, 0, 16};
  const hipHostNodeParams host = {on_host, &calls};
  CHECK(hipGraphAddMemsetNode(&n[1], graph, nullptr, 0, &fill));
  CHECK(hipGraphAddMemcpyNode1D(&n[2], graph, &n[1], 1, out + 32, pinned, 8,
                                hipMemcpyHostToDevice));
  CHECK(hipGraphAddHostNode(&n[3], graph, &n[2], 1, &host));
  CHECK(hipGraphAddChildGraphNode(&n[4], graph, &n[3], 1, child));  // @add_child
  CHECK(hipGraphAddEmptyNode(&n[5], graph, &n[4], 1));
  n[6] = add(graph, {n[5]}, Mark(6).parameters);
  CHECK(hipGraphAddMemcpyNodeToSymbol(&n[7], graph, &n[6], 1, HIP_SYMBOL(&total), out + 6, 4, 0,
                                      hipMemcpyDeviceToDevice));
  CHECK(hipGraphAddEventRecordNode(&n[8], graph, &n[7], 1, event));
  CHECK(hipGraphDestroy(child));

  hipGraph_t clone;
  CHECK(hipGraphClone(&clone, graph));
  launch(instantiate(clone));
  finish();
  std::printf("host ran %d\n", calls);
}

void updated() {
  const hipGraph_t graph = new_graph(), other = new_graph();
  const hipGraphNode_t second = add(graph, {add(graph, {}, Mark(1).parameters)}, Mark(2).parameters);
  add(other, {add(other, {}, Mark(1).parameters)}, Mark(2, 30).parameters);
  const hipGraphExec_t first = instantiate(graph), instance = instantiate(graph);
  const Mark heavier(2, 20);

  launch(instance);
  CHECK(hipGraphExecKernelNodeSetParams(instance, second, &heavier.parameters));  // @set
  launch(instance);
  hipGraphNode_t failed;
  hipGraphExecUpdateResult result;
  CHECK(hipGraphExecUpdate(instance, other, &failed, &result));  // @update
  launch(instance);
  launch(first);
  finish();
  CHECK(hipGraphExecDestroy(first));
  finish();
}

void tangled() {
  std::mt19937 random(7);
  for (int round = 0; round < 12; ++round) {
    const hipGraph_t graph = new_graph();
    Nodes nodes;
    for (unsigned number = 1; number <= 10; ++number) {
      Nodes after;
      for (const hipGraphNode_t earlier : nodes) {
        if (random() % 4 == 0) after.insert(random() % 2 ? after.begin() : after.end(), earlier);
      }
      Mark kernel(number);
      if (round % 2 != 0) {
        kernel.parameters.func = (void*)twin;
        kernel.parameters.sharedMemBytes = number;
      }
      nodes.push_back(add(graph, after, kernel.parameters));
    }
    launch(instantiate(graph), 2);
    finish();
    CHECK(hipGraphDestroy(graph));
  }
}

void nested() {
  const auto diamond = [](int first, float weight) {
    const hipGraph_t graph = new_graph();
    const hipGraphNode_t top = add(graph, {}, Mark(first, weight).parameters);
    const hipGraphNode_t left = add(graph, {top}, Mark(first + 1, weight).parameters);
    const hipGraphNode_t right = add(graph, {top}, Mark(first + 2, weight).parameters);
    add(graph, {left, right}, Mark(first + 3, weight).parameters);
    return graph;
  };
  const hipGraph_t graph = new_graph();
  const hipGraphNode_t first = add(graph, {}, Mark(1).parameters);
  hipGraphNode_t child;
  CHECK(hipGraphAddChildGraphNode(&child, graph, &first, 1, diamond(4, 1)));
  add(graph, {child}, Mark(3).parameters);
  const hipGraphExec_t instance = instantiate(graph);
  launch(instance);
  finish();
  if (hipGraphExecChildGraphNodeSetParams(instance, child, diamond(4, 5)) == hipSuccess) puts("set");
  launch(instance);
  finish();
}

// A copy and a memset may run beside a kernel, and another copy waits for it.
void beside() {
  const hipGraph_t graph = new_graph();
  int* other;
  CHECK(hipMalloc(&other, 256));
  const auto copy = [&](const Nodes& after, int* to) {
    hipGraphNode_t node;
    CHECK(hipGraphAddMemcpyNode1D(&node, graph, after.data(), after.size(), to, pinned, 64,
                                  hipMemcpyHostToDevice));
  };
  const hipMemsetParams fill = {other + 32, 4, 1, 64, 0, 16};
  hipGraphNode_t node;
  copy({}, other);
  CHECK(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  const hipGraphNode_t kernel = add(graph, {}, Mark(3).parameters);
  copy({kernel}, other + 16);
  launch(instantiate(graph));
  finish();
}

void disabled() {
#if HIP_VERSION >= 50500000
  const hipGraph_t graph = new_graph();
  const hipGraphNode_t first = add(graph, {}, Mark(1).parameters);
  add(graph, {first}, Mark(2).parameters);
  const hipGraphExec_t instance = instantiate(graph);
  CHECK(hipGraphNodeSetEnabled(instance, first, 0));
  launch(instance);
  finish();
#endif
}

int main(int argc, char** argv) {
  CHECK(hipMalloc(&out, 256));  // @allocate
  CHECK(hipHostMalloc(&pinned, 64));
  CHECK(hipStreamCreate(&stream));
  const std::map<std::string, void (*)()> cases = {
      {"captured", captured}, {"built", built}, {"updated", updated},
      {"tangled", tangled},   {"nested", nested}, {"beside", beside},
      {"disabled", disabled}};
  cases.at(argv[1])();  // @case
}
