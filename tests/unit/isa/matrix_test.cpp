// Every matrix instruction against a plain triple loop. The places of the elements are written out
// as AMD's manuals and its matrix instruction calculator give them.

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <sstream>

#include "support/format.h"
#include "unit/isa/bench.h"
#include "vgpu/isa/half.h"

namespace wavestep::vgpu {
namespace {

struct Format {
  unsigned width;
  uint64_t (*encode)(int);
};

/// For whole numbers below eight.
template <unsigned FractionBits, unsigned Bias>
uint64_t byte_float(int value) {
  if (value == 0) return 0;
  const uint32_t bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(value)));
  return (value < 0 ? 0x80 : 0) | (bits - ((127 - Bias) << 23)) >> (23 - FractionBits);
}

uint64_t integer(int value) { return value; }

constexpr Format kF64{64, [](int v) { return std::bit_cast<uint64_t, double>(v); }};
constexpr Format kF32{32, [](int v) -> uint64_t { return std::bit_cast<uint32_t, float>(v); }};
constexpr Format kF16{16, [](int v) -> uint64_t { return Half(v).bits; }};
constexpr Format kBf16{16, [](int v) { return kF32.encode(v) >> 16; }};
constexpr Format kFp8{8, byte_float<3, 8>}, kBf8{8, byte_float<2, 16>};
constexpr Format kI32{32, integer}, kI8{8, integer}, kI4{4, integer};

constexpr unsigned kA = 0, kB = 8, kIndexes = 16, kC = 32;

struct Place {
  unsigned lane;
  unsigned item;
};

class Matrices : public testing::Test {
 protected:
  void put(unsigned first, Format format, Place place, int value) {
    put_bits(bench->wave, first, format, place, value);
  }
  void expect(Format format, Place place, int value) {
    put_bits(expected, kC, format, place, value);
  }

  static void put_bits(WaveState& wave, unsigned first, Format format, Place place, int value) {
    const unsigned width = std::min(format.width, 32U);
    for (unsigned done = 0; done < format.width; done += width) {
      const unsigned bit = place.item * format.width + done;
      const uint32_t mask = ~0U >> (32 - width) << bit % 32;
      uint32_t& word = wave.vgpr(first + bit / 32)[place.lane];
      word = (word & ~mask) | (format.encode(value) >> done << bit % 32 & mask);
    }
  }

  void start(std::string_view target, unsigned lanes = kLanes) {
    bench.emplace(target, lanes);
    bench->wave.set_exec(1);
    expected = bench->wave;
  }

  std::vector<int> small_numbers(size_t count) {
    std::vector<int> numbers(count);
    for (int& number : numbers) number = static_cast<int>(random() % 7) - 3;
    return numbers;
  }

  static std::string registers(unsigned first, unsigned bits) {
    return strfmt("v[{}:{}]", first, first + (bits + 31) / 32 - 1);
  }

  void run(const std::string& text) {
    ASSERT_EQ(bench->run(text).reason, StopReason::Ended) << text;
    for (unsigned index = kC; index < 64; ++index) {
      ASSERT_EQ(bench->wave.vgpr(index), expected.vgpr(index)) << text << ", v" << index;
    }
  }

  struct Controls {
    unsigned cbsz = 0, abid = 0, blgp = 0;
  };

  /// Instructions named prefix + size + suffix, whose lanes hold `run` elements of B.
  struct Family {
    std::string_view prefix;
    std::string sizes;
    std::string_view suffix;
    unsigned run;
    std::array<Format, 3> formats;
    Controls controls = {};
  };

  void mfma(std::string_view target, const Family& family) {
    std::istringstream words(family.sizes);
    for (std::string size; words >> size;) {
      unsigned n = 0, depth = 0;
      char x = 0;
      std::istringstream(size) >> n >> x >> n >> x >> depth;
      start(target);
      product(strfmt("{}{}{}", family.prefix, size, family.suffix), n, depth,
              64 * family.run / (n * depth), family.formats, family.prefix.starts_with("v_smfmac"),
              family.controls);
    }
  }

  void product(const std::string& name, unsigned n, unsigned depth, unsigned blocks,
               std::array<Format, 3> formats, bool sparse, Controls controls) {
    const auto [a_format, b_format, sum_format] = formats;
    const unsigned run = n * depth * blocks / 64;
    const bool doubles = sum_format.width == 64;
    // By lane and item.
    std::vector<int> a = small_numbers(64 * run);
    const std::vector<int> b = small_numbers(64 * run);
    for (unsigned lane = 0; lane < 64; ++lane) {
      for (unsigned item = 0; item < run; ++item) {
        put(kB, b_format, {lane, item}, b[lane * run + item]);
        if (!sparse) put(kA, a_format, {lane, item}, a[lane * run + item]);
      }
      for (unsigned group = 0; sparse && group < run / 4; ++group) {
        const unsigned first = random() % 3, second = first + 1 + random() % (3 - first);
        int* four = &a[lane * run + 4 * group];
        put(kA, a_format, {lane, 2 * group}, four[first]);
        put(kA, a_format, {lane, 2 * group + 1}, four[second]);
        put(kIndexes, kI4, {lane, controls.abid * run / 4 + group},
            static_cast<int>(first | second << 2));
        for (unsigned k = 0; k < 4; ++k) four[k] *= k == first || k == second ? 1 : 0;
      }
    }

    const unsigned height = doubles ? 1 : 4, blocks_per_item = (64 * height + n * n - 1) / (n * n);
    const unsigned rows_per_item = 64 / blocks_per_item / n, groups = n / (height * rows_per_item);
    const unsigned span = 64 >> controls.cbsz;
    const std::vector<int> c = small_numbers(blocks * n * n);
    for (unsigned cell = 0; cell < c.size(); ++cell) {
      const unsigned block = cell / n / n, i = cell / n % n, j = cell % n;
      Place place{j + n * (i / height % rows_per_item + rows_per_item * (block % blocks_per_item)),
                  i % height +
                      height * (i / (height * rows_per_item) + groups * (block / blocks_per_item))};
      if (doubles && n == 4) place = {j + 4 * block + 16 * i, 0};
      int sum = c[cell];
      for (unsigned k = 0; k < depth; ++k) {
        const unsigned first = n * (block + blocks * (k / run));
        const unsigned a_lane = sparse ? first + i : (first + i) % span + span * controls.abid;
        const unsigned b_lane = controls.blgp == 3 ? (first + j + 16) % 64 : first + j;
        sum += a[a_lane * run + k % run] * b[b_lane * run + k % run];
      }
      put(kC, sum_format, place, c[cell]);
      expect(sum_format, place, sum);
    }
    const std::string sums = registers(kC, c.size() / 64 * sum_format.width);
    std::string text = strfmt(
        "{} {}, {}, {}, {}", name, sums, registers(kA, run * a_format.width / (sparse ? 2 : 1)),
        registers(kB, run * b_format.width), sparse ? registers(kIndexes, 1) : sums);
    if (controls.abid != 0) text += strfmt(" cbsz:{} abid:{}", controls.cbsz, controls.abid);
    if (controls.blgp != 0) text += strfmt(" blgp:{}", controls.blgp);
    this->run(text);
  }

  void wmma(unsigned lanes, const char* name, Format factor, Format sum, bool high = false) {
    start("gfx1100", lanes);
    const std::vector<int> a = small_numbers(256), b = small_numbers(256), c = small_numbers(256);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      for (unsigned k = 0; k < 16; ++k) {
        put(kA, factor, {lane, k}, a[lane % 16 * 16 + k]);
        put(kB, factor, {lane, k}, b[lane % 16 * 16 + k]);
      }
    }
    for (unsigned cell = 0; cell < 256; ++cell) {
      const unsigned i = cell / 16, j = cell % 16, index = i / (lanes / 16);
      const Place place{(16 * i + j) % lanes, sum.width == 16 ? 2 * index + high : index};
      int total = c[cell];
      for (unsigned k = 0; k < 16; ++k) total += a[16 * i + k] * b[16 * j + k];
      put(kC, sum, place, c[cell]);
      expect(sum, place, total);
    }
    const std::string sums = registers(kC, 32 * 256 / lanes);
    run(strfmt("v_wmma_{} {}, {}, {}, {} {}", name, sums, registers(kA, 16 * factor.width),
               registers(kB, 16 * factor.width), sums,
               high                ? "op_sel:[0,0,1]"
               : factor.width < 16 ? "neg_lo:[1,1,0]"
                                   : ""));
  }

  std::optional<Bench> bench;
  WaveState expected;
  std::mt19937 random{3};  // NOLINT(bugprone-random-generator-seed): must be repeatable.
};

TEST_F(Matrices, Cdna2) {
  const std::string fours = "32x32x4 16x16x4 4x4x4 32x32x8 16x16x16";
  const Family families[] = {
      {"v_mfma_f64_", "16x16x4 4x4x4", "f64", 1, {kF64, kF64, kF64}},
      {"v_mfma_f32_", "32x32x1 16x16x1 4x4x1 32x32x2 16x16x4", "f32", 1, {kF32, kF32, kF32}},
      {"v_mfma_f32_", "32x32x2 16x16x2 4x4x2 32x32x4 16x16x8", "bf16", 2, {kBf16, kBf16, kF32}},
      {"v_mfma_f32_", fours, "f16", 4, {kF16, kF16, kF32}},
      {"v_mfma_f32_", fours, "bf16_1k", 4, {kBf16, kBf16, kF32}},
      {"v_mfma_i32_", fours, "i8", 4, {kI8, kI8, kI32}},
      {"v_mfma_f32_", "32x32x1", "f32", 1, {kF32, kF32, kF32}, {1, 1, 3}},
      {"v_mfma_f32_", "4x4x4", "f16", 4, {kF16, kF16, kF32}, {4, 9, 0}},
  };
  for (const Family& family : families) mfma("gfx90a", family);
}

TEST_F(Matrices, Cdna3) {
  const std::string fours = "32x32x4_2b 16x16x4_4b 4x4x4_16b", eights = "32x32x16 16x16x32";
  const std::string sixteens = "32x32x32 16x16x64";
  const Family families[] = {
      {"v_mfma_f64_", "16x16x4 4x4x4_4b", "_f64", 1, {kF64, kF64, kF64}},
      {"v_mfma_f32_",
       "32x32x1_2b 16x16x1_4b 4x4x1_16b 32x32x2 16x16x4",
       "_f32",
       1,
       {kF32, kF32, kF32}},
      {"v_mfma_f32_", "32x32x4 16x16x8", "_xf32", 2, {kF32, kF32, kF32}},
      {"v_mfma_f32_", fours + " 32x32x8 16x16x16", "_f16", 4, {kF16, kF16, kF32}},
      {"v_mfma_f32_", fours + " 32x32x8 16x16x16", "_bf16", 4, {kBf16, kBf16, kF32}},
      {"v_mfma_i32_", fours, "_i8", 4, {kI8, kI8, kI32}},
      {"v_mfma_i32_", eights, "_i8", 8, {kI8, kI8, kI32}},
      {"v_mfma_f32_", eights, "_fp8_fp8", 8, {kFp8, kFp8, kF32}},
      {"v_mfma_f32_", eights, "_fp8_bf8", 8, {kFp8, kBf8, kF32}},
      {"v_mfma_f32_", eights, "_bf8_fp8", 8, {kBf8, kFp8, kF32}},
      {"v_mfma_f32_", eights, "_bf8_bf8", 8, {kBf8, kBf8, kF32}},
      {"v_smfmac_f32_", eights, "_f16", 8, {kF16, kF16, kF32}},
      {"v_smfmac_f32_", eights, "_bf16", 8, {kBf16, kBf16, kF32}, {0, 3, 0}},
      {"v_smfmac_i32_", sixteens, "_i8", 16, {kI8, kI8, kI32}, {0, 1, 0}},
      {"v_smfmac_f32_", sixteens, "_fp8_fp8", 16, {kFp8, kFp8, kF32}},
      {"v_smfmac_f32_", sixteens, "_fp8_bf8", 16, {kFp8, kBf8, kF32}},
      {"v_smfmac_f32_", sixteens, "_bf8_fp8", 16, {kBf8, kFp8, kF32}},
      {"v_smfmac_f32_", sixteens, "_bf8_bf8", 16, {kBf8, kBf8, kF32}},
  };
  for (const Family& family : families) mfma("gfx942", family);
}

TEST_F(Matrices, Rdna3) {
  for (const unsigned lanes : {32, 64}) {
    wmma(lanes, "f32_16x16x16_f16", kF16, kF32);
    wmma(lanes, "f32_16x16x16_bf16", kBf16, kF32);
    wmma(lanes, "f16_16x16x16_f16", kF16, kF16, true);
    wmma(lanes, "bf16_16x16x16_bf16", kBf16, kBf16);
    wmma(lanes, "i32_16x16x16_iu8", kI8, kI32);
    wmma(lanes, "i32_16x16x16_iu4", kI4, kI32);
  }
}

TEST_F(Matrices, ConstantsSignsAndDenormals) {
  const auto first_sum = [&](std::string_view target, const std::string& text) {
    start(target);
    bench->run(text);
    return bench->wave.agpr(0)[63] | uint64_t{bench->wave.agpr(1)[63]} << 32;
  };
  EXPECT_EQ(first_sum("gfx942",
                      "s_mov_b64 exec, -1 | v_cvt_f64_i32 v[2:3], 3 | "
                      "v_mfma_f64_16x16x4_f64 a[0:7], v[2:3], v[2:3], 1.0 neg:[1,0,0]"),
            kF64.encode(-35));
  const std::string tiny = "s_mov_b64 exec, -1 | v_mov_b32 v2, 1 | v_mov_b32 v4, 0x3c00 | ";
  const std::string operands = " a[0:3], v[2:3], v[4:5], 0";
  EXPECT_EQ(first_sum("gfx90a", tiny + "v_mfma_f32_16x16x16f16" + operands), 0);
  EXPECT_EQ(first_sum("gfx942", tiny + "v_mfma_f32_16x16x16_f16" + operands) >> 32,
            std::bit_cast<uint32_t>(0x1p-22F));
}

}  // namespace
}  // namespace wavestep::vgpu
