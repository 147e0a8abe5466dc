#pragma once

using Stop = void (*)();

namespace geo {

struct Opaque;

struct Named {
  const char* name = "shape";
  virtual ~Named() {}
};

template <class T, int N>
struct Grid {
  using Cell = T;
  T cells[N][3];
};

inline __attribute__((always_inline)) int twice(int value, Stop stop) {
  stop();  // @inlined
  return value * 2;
}

}  // namespace geo
