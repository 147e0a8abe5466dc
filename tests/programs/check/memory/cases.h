// Each case has one bug, at the line that is labelled with its name, unless `fixed` is set.
//
//   PROGRAM bugs      runs all the cases that the program survives
//   PROGRAM fixed     runs every case's corrected twin
//   PROGRAM NAME      runs one case, with its bug
#pragma once

#include <cstring>
#include <initializer_list>

#include "../../check.h"

inline bool fixed = false;

struct Case {
  const char* name;
  void (*run)();
  bool is_fatal;
};
#define CASE(name) Case{#name, name, false}
#define FATAL(name) Case{#name, name, true}

inline int run_cases(int argc, char** argv, std::initializer_list<Case> cases) {
  const auto is = [&](const char* word) { return argc > 1 && std::strcmp(argv[1], word) == 0; };
  fixed = is("fixed");
  for (const Case& each : cases) {
    if (!fixed && !is(each.name) && !(is("bugs") && !each.is_fatal)) continue;
    each.run();
    CHECK(hipDeviceSynchronize());
  }
  return 0;
}

/// Never written.
template <class T = int>
T* fresh(size_t count) {
  T* memory = nullptr;
  CHECK(hipMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T = int>
T* zeros(size_t count) {
  T* const memory = fresh<T>(count);
  CHECK(hipMemset(memory, 0, count * sizeof(T)));
  CHECK(hipDeviceSynchronize());
  return memory;
}

template <class T = int>
T* managed(size_t count) {
  T* memory = nullptr;
  CHECK(hipMallocManaged(&memory, count * sizeof(T)));
  return memory;
}

template <class T = int>
T* pinned(size_t count) {
  T* memory = nullptr;
  CHECK(hipHostMalloc(&memory, count * sizeof(T)));
  return memory;
}

/// What the buggy case has, or else its twin.
template <class T>
T either(T wrong, T right) {
  return fixed ? right : wrong;
}
