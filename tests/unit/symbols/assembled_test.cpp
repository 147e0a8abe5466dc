// Expressions and call-frame information that the tests assemble, above all in the forms of AMD's
// compiler.

#include <gmock/gmock.h>

#include <random>

#include "fake_frame.h"
#include "support/error.h"
#include "symbols/call_frames.h"
#include "symbols/expression.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

using testing::HasSubstr;

/// Bytes that join with `+`.
struct Code {
  Bytes bytes;

  Code(std::initializer_list<int> values = {}) {
    for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  }
  Code operator+(const Code& other) const {
    Code sum = *this;
    sum.bytes.insert(sum.bytes.end(), other.bytes.begin(), other.bytes.end());
    return sum;
  }
};

Code uleb(uint64_t value) {
  const int low = static_cast<int>(value & 0x7f);
  return value < 0x80 ? Code{low} : Code{low | 0x80} + uleb(value >> 7);
}

template <class T>
Code raw(T value) {
  Code code;
  code.bytes = to_bytes(value);
  return code;
}

Code block(const Code& code) { return uleb(code.bytes.size()) + code; }
Code lit(int value) { return {0x30 + value}; }
Code regx(RegisterId id) { return Code{0x90} + uleb(id); }
Code bregx(RegisterId id, int offset) { return Code{0x92} + uleb(id) + Code{offset & 0x7f}; }
Code piece(int size) { return {0x93, size}; }
Code deref_size(int size) { return {0x94, size}; }
const Code kSwap{0x16}, kMul{0x1e}, kPlus{0x22}, kShr{0x25}, kStackValue{0x9f};
const Code kPrivateMark = lit(1) + kSwap + Code{0x18};

constexpr RegisterId kV0 = amdgpu::vgpr(0, 64), kV1 = amdgpu::vgpr(1, 64);
constexpr Address lane_memory(uint64_t offset) { return {offset, AddressSpace::PrivateLane}; }
constexpr Address wave_memory(uint64_t offset) { return {offset, AddressSpace::PrivateWave}; }

struct TestContext : ExpressionContext {
  using ExpressionContext::ExpressionContext;

  Location frame_base() override { return Location::in_register(amdgpu::kFramePointer); }
  std::optional<uint64_t> thread_local_block() override { return 0x7000; }
  Location entry_register(RegisterId id) override { return Location::in_register(id + 1); }
  std::optional<Bytes> procedure(uint64_t offset) override {
    return (offset == 1 ? lit(2) + kMul : Code{0x98, 2, 0}).bytes;
  }
  std::optional<StackType> base_type(uint64_t offset) override {
    using enum StackType::Encoding;
    return std::array<StackType, 4>{{{}, {Signed, 1}, {Float, 4}, {Float, 8}}}.at(offset);
  }
};

class Expression : public testing::Test {
 protected:
  Expression() {
    frame.fill_vector(kV0, 100);
    frame.fill_vector(kV1, 200);
    frame.registers[amdgpu::kFramePointer] = to_bytes(uint32_t{0x1000});
    frame.registers[x86::kRbx] = to_bytes(uint64_t{0x1122334455667788});
  }

  Location locate(const Code& code) { return evaluate_location(code.bytes, context); }
  std::optional<uint64_t> value(const Code& code, size_t size = 4) {
    return read_unsigned(locate(code), size, frame);
  }
  std::string reason(const Code& code, size_t size = 4) {
    return read_bits(locate(code), size * 8, frame).gaps.at(0).reason;
  }

  FakeFrame frame;
  TestContext context{frame, 0x5000};
};

TEST_F(Expression, ComputesWithNumbersBranchesAndCalls) {
  EXPECT_EQ(value(Code{0x11, 0x79} + lit(2) + Code{0x1b} + kStackValue, 8), -3);       // -7 / 2
  EXPECT_EQ(value(lit(1) + lit(2) + lit(3) + Code{0x17, 0x1c} + kStackValue, 8), -1);  // rot, minus
  EXPECT_EQ(value(lit(7) + lit(1) + Code{0x28, 1, 0} + lit(9) + kStackValue), 7);
  EXPECT_EQ(value(lit(7) + lit(0) + Code{0x28, 1, 0} + lit(9) + kStackValue), 9);
  EXPECT_EQ(value(lit(21) + Code{0x98, 1, 0} + kStackValue), 42);
  EXPECT_EQ(locate(Code{0x03} + raw(uint64_t{0x20})).address(), Address{0x5020});
  EXPECT_EQ(locate(lit(8) + Code{0xe0}).address(), Address{0x7008});
}

TEST_F(Expression, ComputesInTheTypesOfTheProgram) {
  const Code minus_two{0xa4, 1, 1, 0xfe};
  const Code one_and_a_half = Code{0xa4, 2, 4} + raw(1.5F);
  EXPECT_EQ(value(minus_two + Code{0xa8, 0} + kStackValue, 8), -2);
  EXPECT_EQ(
      value(minus_two + Code{0xa8, 2} + one_and_a_half + kMul + Code{0xa8, 3} + kStackValue, 8),
      std::bit_cast<uint64_t>(-3.0));
}

TEST_F(Expression, LosesOnlyThePiecesThatAreUnknown) {
  const Code entry_value = Code{0xa3} + block({0x55}) + lit(1) + kPlus + kStackValue;
  const Contents contents = read_bits(locate(regx(x86::kRbx) + piece(1) + entry_value + piece(1) +
                                             lit(5) + kStackValue + piece(1) + lit(16) + piece(1)),
                                      40, frame);
  EXPECT_EQ(to_unsigned(contents.bytes), 0x050088);
  ASSERT_EQ(contents.gaps.size(), 3);
  EXPECT_EQ(contents.gaps[0].bit_offset, 8);
  EXPECT_EQ(contents.gaps[0].reason, kOptimizedOut);
  EXPECT_EQ(contents.gaps[1].fault, Address{16});
  EXPECT_EQ(contents.gaps[2].bit_offset, 32);
  EXPECT_EQ(reason(Code{0xa0, 1, 0, 0, 0, 0}), kSyntheticPointer);
}

TEST_F(Expression, WritesSingleBitsOrNothing) {
  frame.store({16}, uint8_t{0xff});
  write_bits(locate(regx(x86::kRbx) + Code{0x9d, 4, 4} + lit(16) + Code{0x9d, 4, 2}),
             to_bytes(uint8_t{0x0a}), 8, frame);
  EXPECT_EQ(value(regx(x86::kRbx), 2), 0x77a8);
  EXPECT_EQ(value(lit(16), 1), 0xc3);
  EXPECT_THROW(write_bits(locate(lit(16) + piece(1) + piece(1)), to_bytes(0), 16, frame), Error);
  EXPECT_EQ(value(lit(16), 1), 0xc3);
}

TEST_F(Expression, EndsQuicklyOnBadInput) {
  EXPECT_THAT(reason({0x2f, 0xfd, 0xff}), HasSubstr("too many steps"));
  EXPECT_THAT(reason({0x98, 2, 0}), HasSubstr("too many steps"));
  EXPECT_THAT(reason(lit(1) + Code{0xeb, 8} + uleb(UINT64_MAX)), HasSubstr("too many steps"));
  EXPECT_THAT(reason(kPlus), HasSubstr("underflow"));
  EXPECT_THAT(reason(lit(1) + lit(0) + Code{0x1b}), HasSubstr("Division by zero"));
  EXPECT_THAT(reason({0x0e, 1}), HasSubstr("ends early"));
  EXPECT_THAT(reason({0x01}), HasSubstr("opcode 0x1"));
}

TEST_F(Expression, KnowsWhatUpstreamClangLeavesUnsaid) {
  context.gpu = {.stack_scale = 64};
  const Code local{0x91, 8};
  EXPECT_EQ(locate(local).address(), lane_memory(0x48));
  EXPECT_EQ(locate(local + kPrivateMark).address(), lane_memory(0x48));
  EXPECT_EQ(reason(local + kStackValue), kOptimizedOut);
  EXPECT_EQ(value(regx(kV0)), 103);
  EXPECT_EQ(value(regx(kV0), 8), std::nullopt) << "the next lane is not its upper half";
  EXPECT_EQ(value(regx(kV0) + piece(4) + regx(kV1) + piece(4), 8), uint64_t{203} << 32 | 103);
  EXPECT_EQ(value(bregx(kV0, 2) + kStackValue), 105);
  EXPECT_EQ(reason(bregx(kV0, 0) + piece(4)), kLocationUnknown);
  EXPECT_EQ(locate(bregx(kV0, 0) + kPrivateMark).address(), lane_memory(103));

  context.gpu = {.stack_scale = 1, .is_optimized = true, .fits_register = true};
  EXPECT_EQ(locate(local + kPrivateMark).address(), lane_memory(0x1008));
  EXPECT_EQ(value(bregx(kV0, 0) + kPrivateMark), 103);
}

/// The parameter says whether to use DW_OP_LLVM_user or the older opcodes.
class AmdExpression : public Expression, public testing::WithParamInterface<bool> {
 protected:
  AmdExpression() { context.gpu = {.stack_scale = 64}; }
  static Code op(int sub_opcode, int old) {
    return GetParam() ? Code{0xe9, sub_opcode} : Code{old};
  }

  const Code form_address = op(0x02, 0xe1), push_lane = op(0x03, 0xe2), offset = op(0x04, 0xe3);
  const Code offset_uconst = op(0x05, 0xe4), bit_offset = op(0x06, 0xe5);
  const Code entry_reg = op(0x07, 0xe6), undefined = op(0x08, 0xe7), aspace_bregx = op(0x09, 0xe8);
  const Code piece_end = op(0x0a, 0xea), extend = op(0x0b, 0xeb), select = op(0x0c, 0xec);
};
INSTANTIATE_TEST_SUITE_P(Encodings, AmdExpression, testing::Bool());

TEST_P(AmdExpression, DescribesVariables) {
  EXPECT_EQ(value(regx(kV1) + push_lane + lit(4) + kMul + offset), 203);
  for (const Code& s33 :
       {bregx(amdgpu::kFramePointer, 0), regx(amdgpu::kFramePointer) + deref_size(4)}) {
    EXPECT_EQ(locate(s33 + lit(6) + kShr + lit(4) + kPlus + lit(5) + form_address).address(),
              lane_memory(0x44));
  }
  const Code global =
      Code{0x03} + raw(uint64_t{8}) + kStackValue + deref_size(8) + lit(0) + form_address;
  EXPECT_EQ(locate(global).address(), Address{0x5008});
  EXPECT_EQ(locate(lit(6) + aspace_bregx + uleb(amdgpu::kFramePointer) + Code{0x7c}).address(),
            wave_memory(0xffc));
}

TEST_P(AmdExpression, TreatsLocationsAsOperands) {
  EXPECT_EQ(value(regx(x86::kRbx) + offset_uconst + uleb(2), 2), 0x5566);
  EXPECT_EQ(value(regx(x86::kRbx) + lit(4) + bit_offset, 1), 0x78);
  EXPECT_EQ(value(entry_reg + uleb(x86::kRbx - 1), 1), 0x88);
  EXPECT_EQ(reason(undefined + offset_uconst + uleb(2)), kOptimizedOut);
  const Code pair = lit(1) + kStackValue + piece(1) + lit(2) + kStackValue + piece(1) + piece_end;
  EXPECT_EQ(value(pair + offset_uconst + uleb(1), 1), 2);
  EXPECT_EQ(value(pair + extend + uleb(16) + uleb(2)), 0x02010201);
  const Code zeros = lit(0) + kStackValue + extend + uleb(8) + uleb(4);
  EXPECT_EQ(value(zeros + regx(x86::kRbx) + lit(0b0101) + select + uleb(8) + uleb(4)), 0x00660088);
}

/// A .debug_frame that describes the addresses from 0x100 to 0x200.
Code debug_frame(const Code& initial, const Code& instructions) {
  const auto record = [](const Code& body) {
    return raw(static_cast<uint32_t>(body.bytes.size())) + body;
  };
  return record(raw(UINT32_MAX) + Code{4, 0, 8, 0, 4, 4, amdgpu::kPc} + initial) +
         record(raw(uint32_t{0}) + raw(uint64_t{0x100}) + raw(uint64_t{0x100}) + instructions);
}

Code saved_at(RegisterId id, const Code& where) { return Code{0x10} + uleb(id) + block(where); }

class GpuUnwinding : public Expression {
 protected:
  std::optional<CallerState> unwind(const Code& section, uint64_t pc) {
    return CallFrames({.debug_frame = {.bytes = section.bytes}}).unwind(pc, 0, frame);
  }
};

TEST_F(GpuUnwinding, FollowsTheRulesOfAmdsCompiler) {
  using namespace amdgpu;
  frame.registers[kStackPointer] = to_bytes(uint32_t{0x800});
  frame.registers[sgpr(30)] = to_bytes(uint32_t{0x1234});
  frame.registers[sgpr(31)] = to_bytes(uint32_t{0x7f});
  frame.registers[sgpr(40)] = to_bytes(uint32_t{0b10});
  frame.registers[sgpr(41)] = to_bytes(uint32_t{0});
  frame.store(wave_memory(0x1000 + 16 + 4), uint32_t{777});

  const auto pair = [](unsigned low) {
    return regx(sgpr(low)) + piece(4) + regx(sgpr(low + 1)) + piece(4);
  };
  const auto lane_of_v1 = [](int lane) { return regx(kV1) + Code{0x9d, 32, 32 * lane}; };
  const Code spilled_where_active = regx(kV0) + kSwap + Code{0xe9, 0x05, 16, 0xe9, 0x07, kExec64} +
                                    deref_size(8) + Code{0xe9, 0x0c, 32, 64};
  const Code section = debug_frame(
      Code{0x30} + uleb(kStackPointer) + Code{0, 6} + saved_at(kPc, pair(30)),
      Code{0x42, 0x0a, 0x0d} + uleb(kFramePointer) + saved_at(kPc, lane_of_v1(0) + lane_of_v1(1)) +
          saved_at(kExec64, pair(40)) + saved_at(kV0, spilled_where_active) + Code{0x42, 0x0b});

  for (const uint64_t pc : {0x100, 0x107, 0x110}) {
    const CallerState caller = unwind(section, pc).value();
    EXPECT_EQ(caller.cfa, wave_memory(0x800));
    EXPECT_EQ(read_unsigned(caller.return_address, 8, frame), 0x7f00001234);
    EXPECT_EQ(caller.find(kV0), nullptr);
  }
  const CallerState caller = unwind(section, 0x108).value();
  EXPECT_EQ(read_unsigned(caller.return_address, 8, frame), uint64_t{201} << 32 | 200);
  EXPECT_EQ(read_unsigned(*caller.find(kStackPointer), 4, frame), 0x1000);
  EXPECT_EQ(read_unsigned(*caller.find(kV0), 8, frame), uint64_t{777} << 32 | 100);
  EXPECT_FALSE(unwind(section, 0x200));
}

TEST_F(GpuUnwinding, TellsKernelsFromEntriesWithoutRules) {
  const Code kernel = Code{0x0f} + block(lit(0) + lit(6) + Code{0xe1}) + Code{0x07, amdgpu::kPc};
  const CallerState caller = unwind(debug_frame({}, kernel), 0x100).value();
  EXPECT_EQ(caller.cfa, wave_memory(0));
  EXPECT_EQ(read_unsigned(caller.return_address, 8, frame), std::nullopt);

  const Code factored = Code{0x31} + uleb(amdgpu::kFramePointer) + Code{0x7e, 6};
  EXPECT_EQ(unwind(debug_frame(factored, {}), 0x100).value().cfa, wave_memory(0xff8));
  EXPECT_FALSE(unwind(debug_frame({}, {}), 0x100));
  EXPECT_FALSE(unwind(debug_frame(factored, {0x0b}), 0x100));
}

TEST(FunctionPattern, LeftOutPartsMatchAnything) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"f", "void a::b::f<int>(char const*)", true},
      {"b::f(const char *)", "void a::b::f<int>(char const*)", true},
      {"a::f", "void a::b::f<int>(char const*)", false},
      {"::f", "a::f()", false},
      {"f", "ff()", false},
      {"f(void)", "f(int)", false},
      {"a::f", "a::(anonymous namespace)::f[abi:cxx11]()", true},
      {"f<unsigned, 8>", "int f<unsigned int, 8ul>()", true},
      {"f<float>", "int f<double>()", false},
      {"V::at", "V<std::pair<int, int> >::at(unsigned long) const", true},
      {"operator<", "operator<<(S, int)", false},
      {"operator <<", "S& operator<< <int>(S&, int)", true},
      {"S::operator()", "S::operator()(int) const", true},
      {"operator bool", "S::operator bool() const", true},
      {"main", "main::{lambda()#1}::operator()() const", false},
      {"g", "g(int)::{lambda()#1}::operator()() const", false},
      {"add", "void ns::__device_stub__add<float>(float*)", true},
  };
  for (const auto& [pattern, signature, matches] : cases) {
    EXPECT_EQ(FunctionPattern(pattern).matches_signature(signature), matches)
        << pattern << " on " << signature;
  }
}

TEST(Names, SurviveAnyText) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose.
  const std::array words = {"const ", "operator", "::",    "<", ">",  "(",     ")",
                            " ",      "a",        "[abi:", ",", "1u", "(void)"};
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (unsigned count = random() % 9; count > 0; --count) text += words[random() % words.size()];
    EXPECT_FALSE(split_name(text).components.empty()) << text;
    EXPECT_FALSE(FunctionPattern(text).matches_symbol("_Z1zv") && text.find('a') == 0) << text;
  }
}

}  // namespace
}  // namespace wavestep::symbols
