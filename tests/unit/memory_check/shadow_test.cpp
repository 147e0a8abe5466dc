#include "vgpu/check/memory/shadow.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace wavestep::vgpu {
namespace {

TEST(Shadow, AgreesWithAByteForEachByte) {
  constexpr uint64_t kSize = 301;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  Shadow shadow(kSize);
  std::vector<uint8_t> unwritten(kSize, 0xff);
  const auto any_range = [&](uint64_t longest) {
    const uint64_t begin = random() % kSize;
    return AddressRange{begin, std::min(kSize, begin + 1 + random() % longest)};
  };
  for (int round = 0; round < 20000; ++round) {
    if (round % 100 == 0) {
      shadow.clear();
      std::ranges::fill(unwritten, 0xff);
    } else if (round % 3 == 0) {
      const AddressRange range = any_range(150);
      shadow.write(range);
      std::fill_n(&unwritten[range.begin], range.size(), 0);
    } else {
      const AddressRange range = any_range(4);
      const uint32_t bits = random() | (round % 2 == 0 ? 0xff00 : 0);
      shadow.set_unwritten(range.begin, range.size(), bits);
      for (unsigned i = 0; i < range.size(); ++i) unwritten[range.begin + i] = bits >> 8 * i;
    }
    const AddressRange wide = any_range(100), narrow = any_range(4);
    ASSERT_EQ(
        shadow.is_written(wide),
        std::count(&unwritten[wide.begin], unwritten.data() + wide.end, 0) == int(wide.size()));
    uint32_t expected = 0;
    for (unsigned i = 0; i < narrow.size(); ++i)
      expected |= uint32_t{unwritten[narrow.begin + i]} << 8 * i;
    ASSERT_EQ(shadow.unwritten(narrow.begin, narrow.size()), expected);
  }
}

}  // namespace
}  // namespace wavestep::vgpu
