// Walks every opcode of every format, and from each encoding that LLVM's disassembler accepts,
// every one that differs in a single bit: so every modifier and every kind of operand.

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <set>

#include "support/error.h"
#include "unit/isa/llvm_oracle.h"
#include "vgpu/isa/decoder.h"
#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {
namespace {

struct Excuse {
  std::vector<std::string_view> texts;  ///< Any of these, in the instruction as LLVM prints it.
  std::string_view reason;
};

/// docs/instruction-set.md has the same list.
const Excuse kExcuses[] = {
    {{"image_", " tfe"}, "There are no textures."},
    {{"exp ", "v_interp_", "lds_param_load", "lds_direct", "ds_bvh_", "_gs_reg_",
      "ds_ordered_count", "v_screen_partition_", "pops_exiting_wave_id"},
     "Only a graphics pipeline gives these meaning."},
    {{"s_rfe_", "s_sethalt", "s_sendmsghalt"}, "They need a trap handler or a hardware debugger."},
    {{"s_icache_inv"}, "Kernels cannot change code."},
    {{"s_setvskip", "s_subvector_loop_"}, "No compiler emits these ways of skipping lanes."},
    {{"s_code_end", "v_illegal"}, "They are illegal by definition."},
    {{" gds"}, "The driver gives a compute queue no global data share."},
};

struct Format {
  uint64_t prefix;
  unsigned shift;
  unsigned opcodes;
  std::vector<uint64_t> operands = {0};  ///< LLVM takes an opcode only with operands that suit it.
};

constexpr uint64_t kV0 = 256, kSdwa = 0xf9, kDpp = 0xfa, kDpp8 = 0xe9;
constexpr uint64_t kWholeSdwa = kSdwa | 0x06060600ULL << 32,
                   kUnarySdwa = kSdwa | 0x00040600ULL << 32;
constexpr uint32_t kNoInlineValue = 0x1234;
constexpr uint64_t kLiteralCode = 0xff, kLiteral = kLiteralCode | uint64_t{kNoInlineValue} << 32;
constexpr uint64_t kPacked = 3ULL << 59 | 1 << 14;

constexpr uint64_t sources(uint64_t a, uint64_t b = 0, uint64_t c = 0) {
  return (a | b << 9 | c << 18) << 32;
}
/// Some instructions must not write what they read.
constexpr uint64_t kA = kV0 + 32, kB = kV0 + 48, kC = kV0 + 64;

const std::vector<Format> kScalarFormats = {
    {0x80000000, 23, 96, {0, kLiteral}},
    {0xb0000000, 23, 29},
    {0xbe800000, 8, 256, {0, kLiteral}},
    {0xbf000000, 16, 128, {0, kLiteral}},
    {0xbf800000, 16, 128},
};

const std::vector<Format> kGfx9Formats = {
    {0xc0000000, 18, 256},
    {0x00000000, 25, 62, {kV0, kLiteral, kWholeSdwa, kDpp}},
    {0x7e000000, 9, 256, {0, kV0, kLiteral, kUnarySdwa, kDpp}},
    {0x7c000000, 17, 256, {kV0, kLiteral, kSdwa, kDpp}},
    {0xd0000000, 16, 896, {0, sources(kA), sources(kA, kB, kC)}},
    {0xd3800000, 16, 128, {sources(kA, kB, kC), kPacked | sources(kA), kPacked | sources(kA, kB)}},
    {0xd8000000, 17, 256, {0, 1 << 16}},
    {0xdc000000, 18, 128, {0, 1 << 14, 2 << 14}},
    {0xe0000000, 18, 128, {0, 1 << 16}},
    {0xe8000000, 15, 16},
    {0xf0001100, 18, 128, {0, 2 << 8}},
};

constexpr uint64_t kNoBase = 0x7cULL << 48, kGlc = 1 << 14;

const std::vector<Format> kGfx11Formats = {
    {0xf4000000, 18, 256},
    {0x00000000, 25, 62, {kV0, kLiteral, kDpp, kDpp8}},
    {0x7e000000, 9, 256, {0, kV0, kLiteral, kDpp, kDpp8}},
    {0x7c000000, 17, 256, {kV0, kLiteral, kDpp, kDpp8}},
    {0xd4000000,
     16,
     1024,
     {0, sources(kA), sources(kA, kB, kC), sources(kLiteralCode), sources(kDpp), sources(kDpp, kB),
      sources(kDpp8, kB, kC), sources(kA) | kExec}},
    {0xcc000000,
     16,
     128,
     {kPacked | sources(kA, kB, kC), kPacked | sources(kA, kB), kPacked | sources(kLiteralCode, kB),
      kPacked | sources(kDpp, kB, kC)}},
    {0xc8000000, 17, 512, {kV0 | (kV0 + 1) << 32, kV0 | 2 << 9 | (kV0 + 1) << 32 | 3ULL << 41}},
    {0xcd000000, 16, 128, {sources(kA, kB, kC)}},
    {0xce000000, 20, 4},
    {0xd8000000, 18, 256, {0, 1 << 17}},
    {0xdc000000, 18, 128, {kNoBase, kNoBase | kGlc, 1 << 16, 2 << 16, 2 << 16 | kGlc}},
    {0xe0000000, 18, 256, {0, kGlc}},
    {0xe8000000, 15, 16},
    {0xf0000100, 18, 256, {0, 2 << 8, 0xf80 | 1 << 15}},
    {0xf8000000, 0, 1},
};

struct Target {
  std::string name;
  unsigned lanes;
  // The figures in docs/instruction-set.md.
  size_t known;
  size_t implemented;
};

void PrintTo(const Target& target, std::ostream* out) {
  *out << target.name << "_" << target.lanes;
}

class Completeness : public testing::TestWithParam<Target> {
 protected:
  void walk(const Format& format) {
    for (uint64_t opcode = 0; opcode < format.opcodes; ++opcode) {
      for (const uint64_t operands : format.operands) {
        const uint64_t bits = format.prefix | opcode << format.shift | operands;
        const Words words = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32),
                             kNoInlineValue};
        for (size_t bit = 0, size = check(words); bit < 8 * size; ++bit) {
          Words neighbour = words;
          neighbour[bit / 32] ^= 1U << bit % 32;
          check(neighbour);
        }
      }
    }
  }

  std::set<std::string> known_, implemented_;
  std::map<std::string, std::string> complaints_;  ///< One for each mnemonic and kind.

 private:
  using Words = std::array<uint32_t, 6>;

  /// Gives the size, or zero if LLVM knows no such instruction.
  size_t check(const Words& words) {
    const std::optional<Disassembly> theirs = llvm_.disassemble(bytes_of(words));
    if (!theirs) return 0;
    known_.insert(theirs->mnemonic);
    const Instruction ours = decode(arch_, words);
    const auto complain = [&](const std::string& what) {
      const std::string key = what + " " + theirs->mnemonic;
      if (complaints_.contains(key)) return;
      const std::optional<Words> proper = reassemble(*theirs);
      if (!proper) return;
      if (std::memcmp(&*proper, &words, theirs->size) != 0) {
        check(*proper);
      } else {
        complaints_[key] = strfmt("{}: {} ({:08x} {:08x})", what, theirs->text, words[0], words[1]);
      }
    };

    const bool is_named = ours.operation == nullptr || theirs->mnemonic.starts_with("v_dual_") ||
                          mnemonic_of(ours) == theirs->mnemonic;
    if (!is_named) {
      complain(strfmt("taken for {}", mnemonic_of(ours)));
    } else if (ours.handler == stop_as_illegal || ours.handler == stop_as_unimplemented) {
      if (!is_excused(theirs->text))
        complain(ours.handler == stop_as_illegal ? "illegal" : "lacking");
    } else {
      implemented_.insert(theirs->mnemonic);
      if (4 * ours.dwords != theirs->size) complain("wrong length");
    }
    return theirs->size;
  }

  /// The disassembler lets through reserved bits and forbidden operands. The assembler does not.
  std::optional<Words> reassemble(const Disassembly& instruction) const {
    if (instruction.text.find("/*") != std::string::npos) return std::nullopt;
    try {
      Words words{};
      std::ranges::copy(llvm_.assemble(instruction.text), writable_bytes_of(words).begin());
      return words;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  static std::string_view mnemonic_of(const Instruction& in) {
    return in.operation->name.substr(0, in.operation->name.find(' '));
  }

  static bool is_excused(const std::string& text) {
    return std::ranges::any_of(kExcuses, [&](const Excuse& excuse) {
      return std::ranges::any_of(excuse.texts,
                                 [&](auto part) { return text.find(part) != text.npos; });
    });
  }

  const Arch& arch_ = *find_arch(GetParam().name);
  LlvmOracle llvm_{GetParam().name, GetParam().lanes};
};

TEST_P(Completeness, EveryEncodingIsImplementedOrExcused) {
  for (const Format& format : kScalarFormats) walk(format);
  for (const Format& format :
       find_arch(GetParam().name)->is_rdna() ? kGfx11Formats : kGfx9Formats) {
    walk(format);
  }
  std::string list;
  for (const auto& [key, complaint] : complaints_) list += complaint + "\n";
  EXPECT_TRUE(list.empty()) << list;
  EXPECT_EQ(known_.size(), GetParam().known);
  EXPECT_EQ(implemented_.size(), GetParam().implemented);
}

INSTANTIATE_TEST_SUITE_P(Targets, Completeness,
                         testing::Values(Target{"gfx90a", 64, 1135, 1103},
                                         Target{"gfx942", 64, 1151, 1144},
                                         Target{"gfx1100", 32, 1150, 1045},
                                         Target{"gfx1100", 64, 1136, 1031}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavestep::vgpu
