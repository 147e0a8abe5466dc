// Drives rocPRIM's device-wide algorithms, and compares each result with the standard library's.
#include <algorithm>
#include <random>

#include <rocprim/rocprim.hpp>

#include "../runtime/features.h"

// Within a wave, within a block, and over many blocks with a ragged end.
constexpr size_t kSizes[] = {1, 61, 1000, 40'001, 300'007};

template <class T>
std::vector<T> random_values(size_t count, double limit) {
  static std::mt19937_64 generator(1);
  std::uniform_real_distribution<double> distribution(std::is_signed_v<T> ? -limit : 0, limit);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(distribution(generator));
  return values;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* memory = on_device<T>(values.size());
  CHECK(hipMemcpy(memory, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
  return memory;
}

// An algorithm is called twice: to learn how much room it needs, and to run.
#define RUN(algorithm, ...)                                 \
  do {                                                      \
    size_t room = 0;                                        \
    CHECK(rocprim::algorithm(nullptr, room, __VA_ARGS__));  \
    char* storage = on_device<char>(room + 1);              \
    CHECK(rocprim::algorithm(storage, room, __VA_ARGS__));  \
    CHECK(hipFree(storage));                                \
  } while (0)

template <class T>
void radix_sort() {
  for (const size_t size : {size_t{61}, size_t{40'001}, size_t{1'100'003}}) {
    std::vector<T> keys = random_values<T>(size, 1e9);
    T* out = on_device<T>(size);
    RUN(radix_sort_keys, upload(keys), out, size);
    std::sort(keys.begin(), keys.end());
    REQUIRE(download(out, size) == keys);
  }
}

void radix_sort_pairs() {
  for (const size_t size : kSizes) {
    const auto keys = random_values<uint16_t>(size, 500);
    std::vector<int> order = ramp(size);
    int* out = on_device<int>(size);
    RUN(radix_sort_pairs_desc, upload(keys), on_device<uint16_t>(size), upload(order), out, size);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] > keys[b]; });
    REQUIRE(download(out, size) == order);
  }
}

void merge_sort() {
  for (const size_t size : kSizes) {
    std::vector<double> keys = random_values<double>(size, 1e6);
    double* out = on_device<double>(size);
    RUN(merge_sort, upload(keys), out, size, rocprim::greater<double>());
    std::sort(keys.rbegin(), keys.rend());
    REQUIRE(download(out, size) == keys);
  }
}

void inclusive_scan() {
  for (const size_t size : kSizes) {
    std::vector<int> values = random_values<int>(size, 1000);
    int* out = on_device<int>(size);
    RUN(inclusive_scan, upload(values), out, size, rocprim::plus<int>());
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    REQUIRE(download(out, size) == values);
  }
}

void exclusive_scan() {
  for (const size_t size : kSizes) {
    const std::vector<double> values = random_values<double>(size, 1e6);
    std::vector<double> maxima(size);
    double* out = on_device<double>(size);
    RUN(exclusive_scan, upload(values), out, -5.0, size, rocprim::maximum<double>());
    std::exclusive_scan(values.begin(), values.end(), maxima.begin(), -5.0, [](double a, double b) { return std::max(a, b); });
    REQUIRE(download(out, size) == maxima);
  }
}

struct IsOdd {
  __host__ __device__ bool operator()(int64_t value) const { return value % 2 != 0; }
};

void select_odd() {
  for (const size_t size : kSizes) {
    std::vector<int64_t> values = random_values<int64_t>(size, 1e15);
    int64_t* out = on_device<int64_t>(size);
    unsigned* count = on_device<unsigned>(1);
    RUN(select, upload(values), out, count, size, IsOdd());
    values.erase(std::remove_if(values.begin(), values.end(), std::not_fn(IsOdd())), values.end());
    REQUIRE(download(out, download(count, 1)[0]) == values);
  }
}

void select_unique() {
  for (const size_t size : kSizes) {
    std::vector<uint8_t> values = random_values<uint8_t>(size, 3);
    uint8_t* out = on_device<uint8_t>(size);
    unsigned* count = on_device<unsigned>(1);
    RUN(unique, upload(values), out, count, size);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    REQUIRE(download(out, download(count, 1)[0]) == values);
  }
}

// Few bins are counted in LDS, and many in global memory.
void histogram_even() {
  for (const int bins : {16, 4096}) {
    for (const size_t size : kSizes) {
      const std::vector<int> samples = random_values<int>(size, 5 * bins);
      std::vector<unsigned> counts(bins);
      unsigned* out = on_device<unsigned>(bins);
      RUN(histogram_even, upload(samples), size, out, bins + 1, 0, 4 * bins);
      for (const int sample : samples) {
        if (sample >= 0 && sample < 4 * bins) ++counts[sample / 4];
      }
      REQUIRE(download(out, bins) == counts);
    }
  }
}

void histogram_range() {
  const std::vector<float> levels = {-100, -1, 0, 0.5, 7, 90};
  for (const size_t size : kSizes) {
    const std::vector<float> samples = random_values<float>(size, 110);
    std::vector<unsigned> counts(levels.size() - 1);
    unsigned* out = on_device<unsigned>(counts.size());
    RUN(histogram_range, upload(samples), size, out, levels.size(), upload(levels));
    for (const float sample : samples) {
      const size_t bin = std::upper_bound(levels.begin(), levels.end(), sample) - levels.begin() - 1;
      if (bin < counts.size()) ++counts[bin];
    }
    REQUIRE(download(out, counts.size()) == counts);
  }
}

int main(int argc, char** argv) {
  return run_features(argc, argv, {
      {"radix_sort_unsigned", radix_sort<unsigned>},
      {"radix_sort_float", radix_sort<float>},
      {"radix_sort_pairs", radix_sort_pairs},
      {"merge_sort", merge_sort},
      {"inclusive_scan", inclusive_scan},
      {"exclusive_scan", exclusive_scan},
      {"select", select_odd},
      {"unique", select_unique},
      {"histogram_even", histogram_even},
      {"histogram_range", histogram_range},
  });
}
