// Control flow of many shapes, for stepping through beside GDB.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

struct Point {
  int x;
  double y;
};
struct Block {
  long words[5];
};

int calls = 0;
thread_local int per_thread = 17;

int factorial(int n) {
  ++calls;  // @factorial
  if (n <= 1) {
    return 1;
  }
  int below = factorial(n - 1);
  return n * below;
}

Point make_point(int x) { return {x, x / 4.0}; }
Block make_block(long seed) { return {{seed, seed + 1, seed + 2, seed + 3, seed + 4}}; }
float ratio(float a, char b) { return a / b; }
long double extend(double value) { return value * 2; }
double weigh(Point point, Block block, int a, int b, int c, int d, int e, short f, double g) {
  return point.x + point.y + block.words[4] + a + b + c + d + e + f + g;
}
size_t measure(const char* text) { return std::strlen(text); }
int crash() { return *static_cast<volatile int*>(nullptr); }

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};
struct Square : Shape {
  explicit Square(int side) : side(side) {}
  int area() const override {
    return side * side;  // @area
  }
  int side;
};

template <class T>
T larger(T a, T b) {
  return a < b ? b : a;  // @larger
}

int ascending(const void* a, const void* b) {
  return *static_cast<const int*>(a) - *static_cast<const int*>(b);  // @compare
}

int classify(int n) {
  switch (n % 3) {
    case 0:
      return 10;
    case 1:
      n += 5;
      break;
    default:
      n -= 1;
  }
  return n;
}

void refuse(int n) {
  if (n > 0) throw std::runtime_error("refused");  // @throw
}

int main() {
  int total = factorial(3);  // @start
  for (int i = 0; i < 3; ++i) {
    total += classify(i);  // @loop_body
  }
  Point point = make_point(total);  // @after_loop
  Block block = make_block(point.x);
  total += static_cast<int>(ratio(7, 2) + extend(1.25));
  Square square(4);
  const Shape& shape = square;
  total += shape.area();
  total += larger(1, 2) + static_cast<int>(larger(2.5, 1.5));
  auto add = [&](int n) {
    total += n;
  };
  add(per_thread);
  int numbers[] = {3, 1, 2};  // @sort
  std::qsort(numbers, 3, sizeof(int), ascending);
  try {
    refuse(total);
  } catch (const std::exception& error) {
    total += static_cast<int>(measure(error.what()));  // @caught
  }
  std::printf("total is %d\n", total + static_cast<int>(block.words[0]));  // @end
  return 0;
}
