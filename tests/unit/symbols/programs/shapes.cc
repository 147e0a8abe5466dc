#include "shapes.h"

namespace geo {

enum class Color : signed char { Red = -1, Green = 7 };
enum Side { kLeft, kRight };

struct Flags {
  unsigned low : 3;
  int high : 9;
  static constexpr int kLimit = 12;
  static int count;
};
int Flags::count = 3;

class Box : public virtual Named {
 public:
  int area() const;
  int width = 5;

 private:
  int height = 6;
};

int Box::area() const {
  return width * height;  // @area
}

Grid<unsigned long, 2> grid;
Flags flags;
Color color = Color::Red;
Side side;
Opaque* opaque;
thread_local int per_thread = 41;

namespace {
volatile int hidden = 9;
}

template <class T>
__attribute__((noinline)) T larger(T a, T b) {
  volatile T result = a > b ? a : b;  // @larger
  return result;
}

__attribute__((noinline)) int scale(int value) { return value * hidden; }
__attribute__((noinline)) int scale(const char* text) { return *text; }

}  // namespace geo

static volatile int same_name = 1;

extern "C" __attribute__((noinline)) int descend(int depth, Stop stop) {  // @opening
  using namespace geo;
  volatile int mine = depth * 10;
  // @comment
  if (depth > 0) return descend(depth - 1, stop) + mine;  // @recurse
  ++per_thread;
  Box box;
  asm volatile("" : : "r"(&box) : "memory");
  int sum = twice(depth + 21, stop);  // @call
  sum += larger(sum, depth) + larger<double>(sum, depth);
  return sum + scale(sum) + scale("a") + box.area() + same_name + per_thread;
}
// @between

int main() { return descend(1, [] {}); }
