// The standard library's containers, for comparing with GDB and libstdc++'s printers.
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

struct Point {
  int x, y;
};

struct alignas(64) Aligned {
  int value;
};

struct Stack : std::vector<int> {};

struct Record {
  std::string name;
  std::vector<Point> path;
};

int main() {
  std::vector<int> numbers = {1, 2, 3};
  std::vector<int> none;
  std::vector<int> many(300, 7);
  std::vector<bool> marks = {true, false, true};
  std::vector<std::vector<int>> rows = {{1}, {2, 3}};
  std::vector<std::string> names = {"ann", "bob"};
  std::string brief = "hello";
  std::string lengthy = "a string too long to be kept inside the object\n";
  std::string blank;
  std::wstring wide = L"wide";
  std::string_view view = std::string_view(lengthy).substr(2, 6);
  std::array<int, 3> fixed = {4, 5, 6};
  std::map<int, double> weights = {{1, 0.5}, {2, 1.5}, {3, 2.5}, {4, 3.5}};
  std::map<std::string, Point> places = {{"home", {1, 2}}, {"work", {3, 4}}};
  std::map<int, int> vacant;
  std::multimap<int, int> twins = {{1, 2}, {1, 3}};
  std::set<long> primes = {5, 2, 3};
  std::unordered_map<int, char> letters = {{1, 'a'}, {2, 'b'}};
  std::unordered_map<std::string, int> ages = {{"ann", 30}};
  std::unordered_set<int> seen = {9};
  std::list<int> chain = {7, 8, 9};
  std::list<int> unlinked;
  std::forward_list<short> forward = {1, 2};
  std::deque<int> queue;
  for (int i = 0; i < 150; ++i) queue.push_back(i);
  queue.push_front(-1);
  std::pair<int, const char*> couple = {1, "one"};
  std::tuple<int, double, std::string> triple = {1, 2.5, "three"};
  std::tuple<> unit;
  std::optional<int> some = 5;
  std::optional<Point> missing;
  std::optional<std::string> label = "text";
  auto owner = std::make_unique<Point>(Point{1, 2});
  std::unique_ptr<int> nobody;
  auto block = std::make_unique<int[]>(4);
  auto shared = std::make_shared<Point>(Point{3, 4});
  std::shared_ptr<Point> second = shared;
  std::weak_ptr<Point> weak = shared;
  std::weak_ptr<int> expired = std::make_shared<int>(1);
  std::shared_ptr<int> unshared;
  std::atomic<int> counter{3};
  auto position = numbers.begin() + 1;
  auto place = places.begin();
  auto link = chain.cbegin();
  auto age = ages.begin();
  std::variant<int, float> either = 2.5f;
  std::map<char, Aligned> spread = {{'a', {6}}};
  Stack stack;
  stack.push_back(4);
  std::stack<int> pile({1, 2});
  std::queue<int> line({3, 4});
  std::priority_queue<int> heap(numbers.begin(), numbers.end());
  std::span<int> window(many.data(), 2);
  std::span<int, 3> frame(fixed);
  std::initializer_list<int> braces = {5, 6};
  Record record = {"trip", {{1, 2}, {3, 4}}};
  const std::vector<int>& alias = numbers;
  std::vector<int>* pointer = &numbers;
  return alias.size() != pointer->size();  // @ready
}
