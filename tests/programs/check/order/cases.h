// A program of cases runs as `PROGRAM buggy|fixed [CASE...]`, and by default runs all of them.
#pragma once
#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <type_traits>

#include "../../check.h"

struct Case {
  const char* name;
  void (*buggy)();  // Null for one that is only correct.
  void (*fixed)();
};

#define TWINS(name) Case{#name, run_##name<false>, run_##name<true>}
#define CORRECT(name) Case{#name, nullptr, run_##name}

inline int run_cases(int argc, char** argv, std::initializer_list<Case> cases) {
  const bool is_fixed = argc > 1 && std::strcmp(argv[1], "fixed") == 0;
  for (const Case& each : cases) {
    const auto is_named = [&](const char* name) { return std::strcmp(name, each.name) == 0; };
    const auto run = is_fixed ? each.fixed : each.buggy;
    if (run == nullptr || (argc > 2 && std::none_of(argv + 2, argv + argc, is_named))) continue;
    run();
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
  }
  return 0;
}

template <class T = int>
T* zeros(size_t count = 4096) {
  T* memory = nullptr;
  CHECK(hipMalloc(&memory, count * sizeof(T)));
  CHECK(hipMemset(memory, 0, count * sizeof(T)));
  CHECK(hipDeviceSynchronize());
  return memory;
}

inline int* pinned_zeros(size_t count = 4096) {
  int* memory = nullptr;
  CHECK(hipHostMalloc(&memory, count * sizeof(int)));
  std::fill_n(memory, count, 0);
  return memory;
}

inline hipStream_t new_stream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}
