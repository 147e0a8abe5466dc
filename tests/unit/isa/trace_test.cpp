// A long run goes through traces, and a short one through each instruction's handler. Nobody may be
// able to tell them apart.

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "support/format.h"
#include "unit/isa/bench.h"
#include "vgpu/isa/decoder.h"

namespace wavestep::vgpu {
namespace {

struct Target {
  const char* name;
  unsigned lanes;
};

class Traces : public testing::TestWithParam<Target> {
 protected:
  /// Runs both benches from the state of the first.
  void run_both() {
    slow.wave = fast.wave;
    const RunResult traced = fast.resume();
    RunResult stepped;
    uint64_t executed = 0;
    do {
      stepped = slow.resume(1);
      executed += stepped.executed;
    } while (stepped.reason == StopReason::BudgetSpent);
    ASSERT_EQ(traced.reason, stepped.reason);
    ASSERT_EQ(traced.executed, executed);
    ASSERT_EQ(traced.fault.address, stepped.fault.address);
    ASSERT_EQ(traced.fault.lanes, stepped.fault.lanes);
    ASSERT_EQ(fast.wave.pc, slow.wave.pc);
    ASSERT_EQ(fast.wave.scc, slow.wave.scc);
    ASSERT_TRUE(std::equal(fast.wave.scalars.begin(), &fast.wave.scalars[kDiscarded],
                           slow.wave.scalars.begin()));
  }

  void expect_same_registers() {
    for (unsigned row = 0; row < fast.wave.vgpr_count; ++row) {
      ASSERT_EQ(std::memcmp(&fast.wave.vgpr(row), &slow.wave.vgpr(row), 4 * GetParam().lanes), 0)
          << "v" << row;
    }
  }

  LaneMask any_lanes() {
    const LaneMask lanes[] = {kAllLanes,
                              kAllLanes,
                              random(),
                              first_lanes(random() % 64),
                              kAllLanes << random() % 64,
                              lane_bit(random() % 32)};
    return lanes[random() % std::size(lanes)];
  }

  /// Kind 0 is ordinary both as a float and as the top of a double. Kind 2 is anything.
  uint32_t any_value(unsigned kind) {
    constexpr uint32_t kEdges[] = {0,          0x80000000, 1,          0xffffffff, 0x7f800000,
                                   0x7fc00000, 0x7ff00000, 0x7f7fffff, 0x00800000, 0x007fffff,
                                   0x4f000000, 0x4f800000, 0xcf000000, 0x3f000000, 0x40200000};
    const uint32_t bits = random();
    if (kind == 0) return bits % 16 == 0 ? 0 : (bits & 0x87ffffff) + 0x3c000000;
    if (kind == 1) return bits % 80 - 40;
    return bits % 2 == 0 ? kEdges[random() % std::size(kEdges)] : random();
  }

  /// Replaces each letter in braces with one of its choices.
  std::string fill_in(std::string text, const std::map<char, std::vector<std::string>>& choices) {
    for (size_t at = 0; (at = text.find('{')) != std::string::npos;) {
      const std::vector<std::string>& options = choices.at(text[at + 1]);
      text.replace(at, 3, options[random() % options.size()]);
    }
    return text;
  }

  Bench fast{GetParam().name, GetParam().lanes};
  Bench slow{GetParam().name, GetParam().lanes};
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

/// Which of two NaNs an operation passes on is up to the compiler.
bool are_both_nan(Type type, const Row* a, const Row* b, unsigned dword, unsigned lane) {
  const auto is_nan = [&](const Row* rows) {
    if (type.kind != Kind::Double) return std::isnan(std::bit_cast<float>(rows[dword][lane]));
    return std::isnan(std::bit_cast<double>(rows[0][lane] | uint64_t{rows[1][lane]} << 32));
  };
  return type.is_float() && is_nan(a) && is_nan(b);
}

TEST_P(Traces, EveryVectorOperationGivesWhatItsHandlerDoes) {
  const bool rdna = fast.arch.is_rdna();
  // The leading bits of VOP2, VOP1, VOPC, VOP3, and VOP3P, and which bits they are.
  const std::pair<uint32_t, uint32_t> formats[] = {{0, 0x80000000},
                                                   {0x7e000000, 0xfe010000},
                                                   {0x7c000000, 0xfe000000},
                                                   {rdna ? 0xd4000000 : 0xd0000000, 0xfc00f800},
                                                   {rdna ? 0xd6000000 : 0xd1000000, 0xff00f800},
                                                   {rdna ? 0xd7000000 : 0xd2000000, 0xff00f800},
                                                   {rdna ? 0xcc000000 : 0xd3800000, 0xff808000}};
  std::array<std::vector<Row>, 3> pools;
  for (unsigned kind = 0; kind < pools.size(); ++kind) {
    pools[kind].resize(64);
    for (Row& row : pools[kind]) std::ranges::generate(row, [&] { return any_value(kind); });
  }

  std::map<std::string_view, unsigned> tries;
  for (int round = 0; round < 60000; ++round) {
    const auto [bits, fixed] = formats[random() % std::size(formats)];
    std::array<uint32_t, 4> words = {(static_cast<uint32_t>(random()) & ~fixed) | bits,
                                     static_cast<uint32_t>(random()) & 0xe7ffffff,
                                     static_cast<uint32_t>(random())};
    const Instruction in = decode(fast.arch, words);
    if (!in.vector_alu || in.operation->row_steps.empty() || ++tries[in.operation->name] > 40) {
      continue;
    }
    SCOPED_TRACE(strfmt("{} {:#x} {:#x}", in.operation->name, words[0], words[1]));
    words[in.dwords] = rdna ? 0xbfb00000 : 0xbf810000;  // s_endpgm
    for (Bench* bench : {&fast, &slow}) bench->load(std::as_bytes(std::span(words)));

    WaveState& wave = fast.wave;
    wave.reset(256, fast.arch.has_agprs ? 256 : 0);
    wave.pc = Bench::kCode;
    const unsigned kind = random() % 3;
    for (unsigned index = 0; index < 3; ++index) {
      const Source& source = in.sources[index];
      for (unsigned dword = 0; dword < in.operation->sources[index].dwords; ++dword) {
        const Row& row = pools[index == 0 || round % 3 != 0 ? kind : 1][random() % 64];
        if (source.file == File::Vector) wave.vgpr(source.value + dword) = row;
        if (source.file == File::Scalar) wave.scalars[source.value + dword] = row[0];
      }
    }
    wave.set_exec(any_lanes());
    ASSERT_NO_FATAL_FAILURE(run_both());

    const Type type = in.operation->result;
    const size_t first = in.destination.index + (in.destination.file == File::Vector ? 0 : 256);
    for (unsigned dword = 0; dword < type.dwords; ++dword) {
      const Row *got = &wave.rows[first], *wanted = &slow.wave.rows[first];
      for (unsigned lane = 0; lane < wave.lane_count; ++lane) {
        if (got[dword][lane] == wanted[dword][lane]) continue;
        ASSERT_TRUE(are_both_nan(type, got, wanted, dword, lane))
            << "lane " << lane << std::hex << ": " << got[dword][lane] << " for "
            << wanted[dword][lane];
      }
    }
  }
  EXPECT_GT(tries.size(), 200);
}

TEST_P(Traces, RefuseAKnownOperationWithAnIllegalOperand) {
  for (Bench* bench : {&fast, &slow}) bench->load(".long 0x7e0002d1");  // v_mov_b32 v0, code 209
  ASSERT_NO_FATAL_FAILURE(run_both());
  EXPECT_EQ(fast.resume().reason, StopReason::IllegalInstruction);
}

TEST_P(Traces, StepsAreJoinedOnlyWhereNothingCanTell) {
  const bool rdna = fast.arch.is_rdna(), narrow = GetParam().lanes == 32;
  const std::map<char, std::vector<std::string>> choices = {
      {'v', {"v0", "v1", "v2", "v3", "v4"}},
      {'s', {"s0", "s1", "s2", "7", "-1", "v1", "v2"}},
      {'m', {narrow ? "vcc_lo" : "vcc", narrow ? "s1" : "s[0:1]"}},
      {'c', {rdna ? "v_add_co_ci_u32" : "v_addc_co_u32"}},
      {'p', {"v[0:1]", "v[2:3]"}},
      {'n', {"0", "0", "2", "4", "v4"}},
      {'w',
       {fast.arch.name == "gfx942" ? "v_lshl_add_u64 {p}, v[0:1], {n}, {p}"
                                   : "v_lshlrev_b64 {p}, 33, v[0:1]",
        "v_lshlrev_b64 {p}, {n}, v[0:1]"}},
      {'h',
       {rdna ? "v_add_nc_u16 {v}, {v}, {v} op_sel:[1,0,1]"
             : "v_add_u32_sdwa {v}, sext({v}), {v} dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE "
               "src0_sel:WORD_1"}},
      {'l',
       {"v_add_co_u32 {v}, {m}, {s}, {v} | {c} {v}, {m}, {v}, {v}, {m}",
        "v_add_co_u32 {v}, {m}, {s}, {v} | {l} | {c} {v}, {m}, {v}, {v}, {m}",
        "v_mov_b32 v3, {s} | v_add_co_u32 {v}, {m}, {s}, {v} | {c} v3, {m}, v3, {v}, {m}",
        "v_mov_b32 {v}, {s}", "v_xor_b32 {v}, {s}, {v}", "v_cmp_lt_u32 {m}, {s}, {v}",
        "v_cndmask_b32 {v}, {v}, {v}, {m}", "v_cmpx_ne_u32 {s}, {v}", "s_nop 0", "{h}",
        "v_ashrrev_i32 v1, 31, v0 | {w}", "v_ashrrev_i32 v1, 31, {v} | {l} | {w}",
        "v_mad_u64_u32 {p}, {m}, {s}, {v}, {p}", "ds_bpermute_b32 {v}, {v}, {v} offset:4",
        "s_cbranch_vccz 1f | {l} | 1:", "s_branch 1f | {l} | 1:", "s_add_u32 s1, s1, s2"}}};
  for (int round = 0; round < 250; ++round) {
    const std::string text = fill_in(
        "s_mov_b32 s9, 3 | 0: | {l} | {l} | {l} | {l} | s_sub_u32 s9, s9, 1 | s_cbranch_scc0 0b",
        choices);
    SCOPED_TRACE(text);
    for (Bench* bench : {&fast, &slow}) bench->load(text);
    fast.reset_wave();
    for (unsigned i = 0; i < 5; ++i) {
      std::ranges::generate(fast.wave.vgpr(i), [&] { return any_value(2); });
      fast.wave.scalars[i] = any_value(2);
    }
    fast.wave.set_exec(any_lanes());
    // Half the time it stops somewhere, where all must be as it should.
    const uint64_t breakpoint = Bench::kCode + 4 * (random() % 32);
    for (Bench* bench : {&fast, &slow}) bench->code.insert_breakpoint(breakpoint);
    ASSERT_NO_FATAL_FAILURE(run_both());
    ASSERT_NO_FATAL_FAILURE(expect_same_registers());
    for (Bench* bench : {&fast, &slow}) bench->code.remove_breakpoint(breakpoint);
  }
}

TEST_P(Traces, EveryPatternOfAddressesMovesWhatTheHandlerDoes) {
  struct Size {
    unsigned bytes;
    std::string load, store, read, write, registers;
  };
  const Size sizes[] = {{1, "ubyte", "byte", "u8", "b8", "v{0}"},
                        {2, "ushort", "short", "u16", "b16", "v{0}"},
                        {4, "dword", "dword", "b32", "b32", "v{0}"},
                        {8, "dwordx2", "dwordx2", "b64", "b64", "v[{0}:{0}+1]"},
                        {12, "dwordx3", "dwordx3", "b96", "b96", "v[{0}:{0}+2]"},
                        {16, "dwordx4", "dwordx4", "b128", "b128", "v[{0}:{0}+3]"}};
  constexpr uint64_t kSize = Bench::kRegionSize;
  for (Bench* bench : {&fast, &slow}) bench->lds.resize(kSize);
  for (uint64_t offset = 0; offset < kSize; offset += 4) {
    const uint32_t value = fast.dword(Bench::kData + offset) = random();
    slow.dword(Bench::kData + offset) = value;
  }

  for (const Size& size : sizes) {
    const auto registers = [&](int first) {
      return fmt::format(fmt::runtime(size.registers), first);
    };
    // Some loads overwrite their own addresses.
    const std::string data = registers(8), result = registers(2);
    const auto accesses = [&](const std::string& kind, const std::string& address,
                              const std::string& rest) {
      return std::array{strfmt("{}_store_{} {}, {}{}", kind, size.store, address, data, rest),
                        strfmt("{}_load_{} {}, {}{}", kind, size.load, result, address, rest)};
    };
    std::vector<std::pair<std::array<std::string, 2>, uint64_t>> cases = {
        {accesses("global", "v[2:3]", ", off offset:-8"), Bench::kData},
        {accesses("global", "v2", ", s[4:5] offset:8"), 0},
        {accesses("flat", "v[2:3]", " offset:4"), Bench::kData},
        {accesses("flat", "v[2:3]", ""), kLocalAperture.begin},
        {accesses("flat", "v[2:3]", " offset:4"), kPrivateAperture.begin},
        {accesses("scratch", "v2", ", off offset:4"), 0},
        {accesses("scratch", "off", ", s6 offset:4"), 0},
        {{strfmt("ds_write_{} v2, {} offset:12", size.write, data),
          strfmt("ds_read_{} {}, v2 offset:12", size.read, result)},
         0}};
    if (size.bytes == 4) {
      cases.push_back({{"ds_write2_b32 v2, v8, v9 offset0:1 offset1:130",
                        "ds_read2st64_b32 v[2:3], v2 offset0:3"},
                       0});
    }
    if (size.bytes == 8) {
      cases.push_back({{"ds_write2st64_b64 v2, v[8:9], v[10:11] offset0:5",
                        "ds_read2_b64 v[2:5], v2 offset1:3"},
                       0});
    }
    if (fast.arch.scratch == ScratchScheme::BufferDescriptor) {
      cases.push_back({{strfmt("buffer_store_{} {}, v2, s[96:99], s7 offen", size.store, data),
                        strfmt("buffer_load_{} {}, off, s[96:99], s7 offset:8", size.load, result)},
                       0});
    }

    for (const auto& [texts, base] : cases) {
      for (const std::string& text : texts) {
        for (Bench* bench : {&fast, &slow}) bench->load(text);
        for (int round = 0; round < 24; ++round) {
          const uint64_t strides[] = {0, size.bytes, size.bytes, 4, 20};
          const uint64_t starts[] = {16, 24, 1000, 1001, kSize - 64 * size.bytes, kSize - 16};
          const uint64_t stride = strides[random() % 5], start = starts[random() % 6];
          const unsigned width = round % 3 == 0 ? 16 : kLanes;
          // Which of two lanes' stores to the same bytes wins is not defined.
          if (&text == texts.data() && stride != 0 && stride < size.bytes) continue;
          SCOPED_TRACE(strfmt("{} from {:#x} by {}, {} wide", text, base + start, stride, width));
          fast.reset_wave();
          fast.wave.set_pair(4, Bench::kData);
          fast.wave.set_pair(6, uint64_t{256} << 32 | (start % 64));
          for (unsigned lane = 0; lane < kLanes; ++lane) {
            const uint64_t address = base + start + lane % width * stride + lane / width * 400;
            fast.wave.vgpr(2)[lane] = address;
            fast.wave.vgpr(3)[lane] = address >> 32;
            for (unsigned i = 8; i < 12; ++i) fast.wave.vgpr(i)[lane] = random();
          }
          if (round % 8 == 7) fast.wave.vgpr(2 + random() % 2)[random() % 32] += 32;
          fast.wave.set_exec(any_lanes());
          ASSERT_NO_FATAL_FAILURE(run_both());
          ASSERT_NO_FATAL_FAILURE(expect_same_registers());
          ASSERT_EQ(std::memcmp(fast.lds.data(), slow.lds.data(), kSize), 0);
          for (const uint64_t region : {Bench::kData, Bench::kPrivate})
            ASSERT_EQ(std::memcmp(&fast.dword(region), &slow.dword(region), kSize), 0);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Traces,
                         testing::Values(Target{"gfx90a", 64}, Target{"gfx942", 64},
                                         Target{"gfx1100", 32}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace wavestep::vgpu
