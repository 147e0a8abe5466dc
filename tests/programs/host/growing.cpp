// Containers that grow and a name that is hidden, for an editor's view of variables.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

int main() {
  const int level = 1;
  std::map<std::string, std::string> names{{"two words", "text"}};
  std::vector<int> numbers;
  for (int i = 1; i <= 3; ++i) {
    numbers.push_back(10 * i);
    std::fflush(stdout);  // @grown
  }
  {
    int level = 2;
    numbers.push_back(level);  // @shadowed
  }
  std::printf("^error,msg=\"forged\"\n\033[2J café %d\n", std::getchar() * level);
}
