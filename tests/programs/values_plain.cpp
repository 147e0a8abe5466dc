// One variable of each kind that C++ has, for comparing with GDB.
#include <cstdint>
#include <cstring>

enum Colour { Red, Green = 5, Blue };
enum Flags { Read = 1, Write = 2, Execute = 4 };
enum class Level : int8_t { Low = -1, High = 1 };

struct Point {
  int x, y;
  int sum() const { return x + y; }
  int scaled(int by) const { return x * by; }
  double scaled(double by) const { return y * by; }
  int operator[](int index) const { return index ? y : x; }
  static int origin() { return 42; }
};

struct Bits {
  unsigned low : 3;
  int middle : 5;
  bool on : 1;
  Colour colour : 4;
  uint64_t wide : 40;
};

union Word {
  uint32_t whole;
  uint8_t parts[4];
};

struct Tagged {
  char tag;
  union {
    int number;
    float real;
  };
  struct {
    short a, b;
  } inner;
  const char* name;
};

struct Node {
  int value;
  Node* next;
};

struct Empty {};

class Shape {
 public:
  virtual ~Shape() {}
  virtual int corners() const { return 0; }
  int id = 7;
  static int count;
  static const int kLimit = 9;

 protected:
  long secret = 11;
};
int Shape::count = 2;

struct Named {
  char name[8] = "box";
};

struct Square : Shape, Named {
  int corners() const override { return 4; }
  int area() {
    int result = side * side;
    return result + id;  // @method
  }
  int side = 3;
};

struct Top {
  int top = 1;
};
struct Left : virtual Top {
  int left = 2;
};
struct Right : virtual Top {
  int right = 3;
};
struct Bottom : Left, Right {
  int bottom = 4;
};

namespace outer {
int shared = 10;
namespace inner {
int shared = 20;
enum Mode { Off, On };
template <class T, int N>
struct Box {
  typedef T Item;
  T items[N];
  static int made;
};
template <class T, int N>
int Box<T, N>::made = N;
}  // namespace inner
}  // namespace outer

typedef unsigned long Size;
typedef Point* PointPointer;
typedef int (*Binary)(int, int);

int add(int a, int b) { return a + b; }
int twice(int a) { return 2 * a; }
double twice(double a) { return 2 * a; }
int length(const char* text) { return strlen(text); }
int first(const Point& point) { return point.x; }
int counter() {
  static int calls = 17;
  return calls;
}

int sum_of_table(int rows, int columns) {
  int list[rows];
  double cells[rows][2][columns];
  auto* first_row = cells;
  for (int r = 0; r < rows; ++r) {
    list[r] = r * r;
    for (int c = 0; c < 2 * columns; ++c) cells[r][c / columns][c % columns] = 10 * r + c;
  }
  return list[1] + first_row[1][1][1];  // @variable_length
}

int numbers[6] = {1, 2, 3, 4, 5, 6};
int zeros[300];
int ramp[300];
int runs[40] = {1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3};
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
int plane[20][30];
int table[30][30];
char word[16] = "hello";
char padded[64] = "hi";
char exact[3] = {'a', 'b', 'c'};
char words[2][6] = {"one", "two"};
char long_text[400];
unsigned char raw[5] = {0, 1, 200, 27, 255};
const char* text = "tab\there \"quoted\" \\ \033[0m caf\303\251 \377";
const char* stutter = "abbbbbbbbbbbbbbbbbbbbbbbbc";
const char* no_text = nullptr;
const char* wild_text = reinterpret_cast<const char*>(8);
const wchar_t* wide_text = L"wide";
char16_t utf16[4] = u"abc";
Point points[3] = {{1, 2}, {3, 4}, {5, 6}};
Point same[20];
Point point = {3, 4};
Bits bits = {5, -3, true, Blue, 0x123456789a};
Word packed = {0x01020304};
Tagged tagged = {'t', {65}, {1, 2}, "label"};
Node ring = {1, &ring};
Empty empty;
Square square;
Bottom diamond;
outer::inner::Box<Point, 2> box = {{{1, 2}, {3, 4}}};
outer::inner::Box<outer::inner::Box<unsigned long, 1>, 1> nested;
outer::inner::Mode mode = outer::inner::On;
Binary operation = add;
int Point::*field = &Point::y;
int (Point::*method)() const = &Point::sum;
typedef float Floats __attribute__((vector_size(16)));
Floats lanes = {1, 2, 3, 4};
_Complex double wave = 1.5;

int main() {
  static int visits = 3;
  for (int i = 0; i < 300; ++i) ramp[i] = i;
  for (int i = 0; i < 900; ++i) table[i / 30][i % 30] = i;
  for (int i = 0; i < 399; ++i) long_text[i] = 'a' + i % 26;
  bool yes = true;
  char letter = 'A';
  signed char tiny = -2;
  uint8_t octet = 200;
  short small = -300;
  int i = 5;
  unsigned u = 4000000000u;
  long big = -1234567890123;
  Size size = 64;
  __int128 huge = static_cast<__int128>(1) << 100;
  float f = 1.1f;
  double d = 2.5;
  long double precise = 1.0L / 3;
  Colour colour = Green;
  Flags flags = static_cast<Flags>(Read | Execute);
  Level level = Level::Low;
  int* p = &numbers[1];
  void* anything = &point;
  int& alias = numbers[2];
  const Point& view = point;
  PointPointer pp = &point;
  Shape shapeless;
  Shape* shape = &square;
  Named* named = &square;
  Right* right = &diamond;
  int (*row)[3] = grid;
  decltype(nullptr) nothing = nullptr;
  auto lambda = [i, &d](int extra) {
    return i + d + extra;  // @lambda
  };
  int total = lambda(1) + square.area() + box.made + nested.made + counter();
  total += point.sum() + point.scaled(2) + point.scaled(2.0) + point[0] + Point::origin();
  total += sum_of_table(2, 3) + visits;
  return total == 0;  // @ready
}
