#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "unit/values/sample_program.h"
#include "values/floating.h"
#include "values/print.h"
#include "values/spelling.h"

namespace wavestep::values {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Values : public testing::Test {
 protected:
  struct Case {
    std::string_view input;
    std::string_view output;
  };

  template <class Command>
  static std::string text_or_error(Command command) {
    try {
      return command();
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string print(std::string_view arguments, Style style = Style::Result) {
    return text_or_error([&] {
      const PrintOptions formatted = FormatSpec::take(arguments).applied_to(options);
      const Value value = evaluate(arguments, program);
      std::string text = format_value(value, program, formatted, style);
      program.store().record(value, program);
      return text;
    });
  }

  std::string type_of(std::string_view argument) {
    return text_or_error([&] { return whatis(argument, program); });
  }

  std::string x(std::string_view arguments) {
    std::string rows;
    const std::string error = text_or_error([&] {
      const FormatSpec spec = FormatSpec::take(arguments).completed({});
      examine(to_address(evaluate(arguments, program), program), spec, program, options,
              [&](std::string_view text) { rows += text; });
      return "";
    });
    return rows + error;
  }

  void expect_prints(std::initializer_list<Case> cases) {
    for (const Case& item : cases) EXPECT_EQ(print(item.input), item.output) << item.input;
  }

  void expect_types(std::initializer_list<Case> cases) {
    for (const Case& item : cases) EXPECT_EQ(type_of(item.input), item.output) << item.input;
  }

  SampleProgram program;
  PrintOptions options;
};

std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_F(Values, OperatorsFollowCpp) {
  expect_prints({{"1 + 2 * 3 << 1", "14"},
                 {"-7 / 2", "-3"},
                 {"-7 % 2", "-1"},
                 {"-8 >> 1", "-4"},
                 {"1 << 40", "0"},
                 {"-1 < 1u", "false"},
                 {"-1 < 1l", "true"},
                 {"u + u", "3705032704"},
                 {"(-2147483647 - 1) / -1", "-2147483648"},
                 {"i < 6 && i > 4", "true"},
                 {"0 && 1 / 0", "false"},
                 {"i >= 5 ? d : 0", "2.5"},
                 {"(__int128)1 << 100", "1267650600228229401496703205376"},
                 {"0.1 + 0.2", "0.30000000000000004"},
                 {"1.0L / 3", "0.333333333333333333342"},
                 {"0.0 / 0 == 0.0 / 0", "false"},
                 {"bits.low - 6", "-1"},
                 {"1'000 + 0b11 + 010", "1011"},
                 {"&a[3] - p", "2"},
                 {"2[a]", "3"},
                 {"*p@2", "{2, 3}"},
                 {"{int}a", "1"},
                 {"(i ? 1 : 2.0) / 2", "0.5"},
                 {"int(d) + static_cast<char>(257)", "3"},
                 {"sizeof a + sizeof(Point) + alignof(long double)", "40"},
                 {"point.*&Point::y", "4"},
                 {"::i + main::i + 'main.cpp'::i", "109"}});
}

TEST_F(Values, TypesOfExpressions) {
  expect_types({{"'a' + 'a'", "int"},
                {"i + u", "unsigned int"},
                {"u + 1l", "long"},
                {"2147483648", "long"},
                {"0x80000000", "unsigned int"},
                {"1.5f * 2", "float"},
                {"h * bf", "float"},
                {"&a", "int (*)[4]"},
                {"r", "int &"},
                {"L\"ab\"", "wchar_t [3]"},
                {"int const * const (*[2])(char, ...)", "const int * const (*[2])(char, ...)"},
                {"long unsigned int Point::*", "unsigned long Point::*"},
                {"decltype(d)*", "double *"},
                {"vec", "std::vector<int>"},
                {"str", "std::string"},
                {"$v0", "int32_t __attribute__ ((vector_size(64)))"}});
}

TEST_F(Values, FindingATypeChangesNothingAndChecksEveryName) {
  expect_types({{"i = 9", "int"},
                {"i++ / 0", "int"},
                {"$new = 1.5", "double"},
                {"$later > 3", "bool"},
                {"lost[gone] + *(int*)0", "int"},
                {"vec[99]", "int"},
                {"0 && typo", "No symbol \"typo\" in current context."},
                {"1 ? 2 : point.typo", "There is no member or method named typo."}});
  expect_prints({{"sizeof(i = 7)", "4"}, {"i", "5"}, {"$new", "void"}});
}

TEST_F(Values, Assignment) {
  expect_prints({{"i += 2.9", "7"},
                 {"i++", "7"},
                 {"--r", "7"},
                 {"i >>= 1", "3"},
                 {"i + (i = 10)", "13"},
                 {"bits.high = -60", "-60"},
                 {"bits", "{low = 5, high = -60}"},
                 {"a = {9, 8}", "{9, 8, 0, 0}"},
                 {"text = \"abc\"", "\"abc\\000\\000\\000\\000\""},
                 {"text = \"far too long\"", "Too many array elements"},
                 {"split.x = 12", "12"},
                 {"$v0[1] = 8, $v0", "{7, 8, 0 <repeats 62 times>}"},
                 {"1 = 2", "Left operand of assignment is not an lvalue."},
                 {"gone = 1", "Cannot assign to a value that is <optimized out>."}});
}

TEST_F(Values, HistoryAndConvenienceVariablesKeepCopies) {
  expect_prints({{"$", "void"},
                 {"point", "{x = 3, y = 4}"},
                 {"point.x = 1", "1"},
                 {"$2.x + $$.y", "7"},
                 {"$2.x = 0", "Left operand of assignment is not a modifiable lvalue."},
                 {"$9", "History has not yet reached $9."},
                 {"$copy = point, $copy.y = 9, $copy", "{x = 1, y = 9}"},
                 {"point.y", "4"},
                 {"$n = 0, a[$n++] + a[$n++] + $n", "5"},
                 {"$_isvoid($unset) + $_strlen(text) + $_streq(str, \"hi\")", "6"}});
}

TEST_F(Values, UnknownNeverBecomesANumber) {
  expect_prints({{"gone", "<optimized out>"},
                 {"/x gone", "<optimized out>"},
                 {"gone + 1", "value has been optimized out"},
                 {"(long)gone", "value has been optimized out"},
                 {"!gone", "value has been optimized out"},
                 {"*lost", "<optimized out>"},
                 {"split", "{x = 11, y = <optimized out>}"},
                 {"$.y", "<optimized out>"},
                 {"$s = split, $s.y", "<optimized out>"},
                 {"&split", "Attempt to take address of value not located in memory."},
                 {"mystery", "'mystery' has unknown type; cast it to its declared type"},
                 {"(int)mystery", "7"}});
}

TEST_F(Values, AddressSpaces) {
  expect_prints({{"&lane_local", "(int *) private_lane#0x24"},
                 {"/d &lane_local", "private_lane#36"},
                 {"(long)&lane_local", "16420"},
                 {"(int*)local#0x10 + 1", "(int *) local#0x14"},
                 {"p = &lane_local", "(int *) 0x4024"},
                 {"*p = 3, lane_local", "3"},
                 {"p == &lane_local", "true"},
                 {"*(int*)local#0xffffffff", "Cannot access memory at address local#0xffffffff"},
                 {"nowhere#1", "Address space nowhere not recognized."}});
  EXPECT_EQ(x("/2dw private_lane#0x24"), "private_lane#0x24:\t3\t0\n");
}

TEST_F(Values, GpuTypes) {
  expect_prints({{"h", "1.5"},
                 {"h * h + bf", "4.75"},
                 {"h = 0.1", "0.099976"},
                 {"/x h", "0x2e66"},
                 {"v", "{x = 1, y = 2, z = 3, w = 4}"},
                 {"v.z = v.x + v.w", "5"},
                 {"v * 2", "{x = 2, y = 4, z = 10, w = 8}"},
                 {"threadIdx", "{x = 68, y = 0, z = 0}"},
                 {"$status", "[ SCC PRIO=2 ]"}});
}

TEST_F(Values, MembersOfThisComeBetweenLocalsAndGlobals) {
  program.globals["x"] = program.globals["y"] = program.globals["i"];
  program.locals["y"] = program.locals["i"];
  program.locals["this"] = evaluate("&point", program);
  expect_prints({{"x", "3"}, {"y", "5"}, {"::x", "99"}, {"Point::y", "4"}});
  program.locals["this"] = Value::unknown(program.type("Point*"));
  expect_prints({{"x", "<optimized out>"}, {"threadIdx.x", "68"}});
}

TEST_F(Values, CallsChooseAnOverload) {
  expect_prints(
      {{"pick('c')", "1"},
       {"pick(1.5f)", "2"},
       {"pick(text)", "3"},
       {"pick(point)", "4"},
       {"pick(1l)", "Call of overloaded pick is ambiguous; cast its arguments."},
       {"pick(1, 2)", "Cannot resolve function pick to any overloaded instance"},
       {"length(\"four\")", "4"},
       {"length()", "Too few arguments in function call."},
       {"bare()", "'bare' has unknown return type; cast the call to its declared return type"},
       {"(int)bare(1)", "6"}});
}

TEST_F(Values, LibraryTypesNeedNoCalls) {
  expect_prints({{"vec", "std::vector of length 3, capacity 4 = {1, 2, 3}"},
                 {"vec[1] + vec.size() + vec.back()", "8"},
                 {"vec[3]", "Index 3 is out of range: the size is 3."},
                 {"str", "\"hi\""},
                 {"str == \"hi\" && str != \"ho\"", "true"},
                 {"sizeof str", "32"}});
  EXPECT_EQ(print("vec", Style::Argument), "std::vector of length 3, capacity 4 = {...}");
  EXPECT_EQ(print("point", Style::Argument), "...");
}

TEST_F(Values, CorruptContainersAreCut) {
  expect_prints(
      {{"ring", "std::forward_list = {[0] = 8, <error: the nodes form a cycle>}"},
       {"vec._M_impl._M_finish = 0, vec", "<error: std::vector is corrupt or not yet constructed>"},
       {"{long[3]}&vec = {8l, 808l, 808l}, vec",
        "std::vector of length 200, capacity 200 = "
        "{<error: Cannot access memory at address 0x8>...}"}});
}

TEST_F(Values, TextIsEscaped) {
  expect_prints({{"text", R"("hi\n\033\000\000\000")"},
                 {R"("caf\303\251 \303 \302\233")", R"("café \303 \302\233")"},
                 {R"(u"\U0001F600")", "u\"\U0001F600\""},
                 {R"('\'')", R"(39 '\'')"},
                 {"\"abbbbbbbbbbbbc\"", R"("a", 'b' <repeats 12 times>, "c")"},
                 {"(char*)8", "0x8 <error: Cannot access memory at address 0x8>"},
                 {"{char[2]}0x4ffe = {'o', 'k'}, (char*)0x4ffe",
                  "0x4ffe \"ok\"<error: Cannot access memory at address 0x5000>"}});
  EXPECT_EQ(format_printf(R"("%s|%5.1f|%#x|%c\n", text, h, -1, 27)", program),
            "hi\n\\033|  1.5|0xffffffff|\\033\n");
  EXPECT_EQ(format_printf(R"("%V %3V", point, r < 9)", program), "{x = 3, y = 4} true");
}

TEST_F(Values, Examine) {
  EXPECT_EQ(x("/3xw 0x4ff8"),
            "0x4ff8:\t0x00000000\t0x00000000\tCannot access memory at address 0x5000");
  EXPECT_THAT(x("/-2db &a[1]"), EndsWith(":\t0\t0\n"));
  EXPECT_THAT(x("/fh &h"), EndsWith(":\t1.5\n"));
  EXPECT_EQ(print("$__"), "1.5");
  EXPECT_THAT(x("/s text"), EndsWith(":\t\"hi\\n\\033\"\n"));
  EXPECT_EQ(x("/99999999999x a"), "Item count is more than 1048576.");
}

TEST_F(Values, AHugeArrayIsReadOnlyAsFarAsItIsShown) {
  EXPECT_THAT(print("ocean"), testing::MatchesRegex(R"(\{0 <repeats [0-9]+ times>\.\.\.\})"));
  EXPECT_LT(program.bytes_read, 8 << 20);
  expect_prints({{"$[999999999]", "<unavailable>"}, {"ocean[999999999]", "0"}});
  EXPECT_THAT(print("*(int*)0x4ff8@1000000000"),
              StartsWith("{0, 0, <error: Cannot access memory at address 0x5000>..."));
}

TEST_F(Values, ATypeThatContainsItselfIsCut) {
  options.max_depth = kUnlimited;
  EXPECT_LT(print("knot").size(), 4 << 20);
  EXPECT_EQ(print("knot.missing"), "There is no member or method named missing.");
  EXPECT_EQ(print("alignof(Knot)"), "1");
  EXPECT_LT(ptype("/o Knot", program).size(), 4 << 20);
}

TEST_F(Values, DeepExpressionsAreRefused) {
  for (const std::string& text :
       {repeated("(", 9000), repeated("-", 9000), repeated("1+", 9000), repeated("i=", 9000),
        repeated("{", 9000), "a" + repeated("[0]", 9000), repeated("x<", 9000),
        "(int" + repeated("*", 9000) + ")0", "(int" + repeated("(*", 9000),
        repeated("(decltype(", 5000)}) {
    EXPECT_THAT(print(text), HasSubstr("nested more than")) << text.substr(0, 20);
  }
  EXPECT_THAT(print(repeated("1", 70000)), HasSubstr("longer than"));
}

TEST_F(Values, SyntaxErrors) {
  expect_prints({{"1 +", "A syntax error in expression, near `'."},
                 {"1 2", "A syntax error in expression, near `2'."},
                 {"1)", "Junk after end of expression."},
                 {"\"a", "Unterminated string in expression."},
                 {"09", "Invalid number \"09\"."},
                 {"99999999999999999999", "Numeric constant too large."},
                 {"i\033", "Invalid character '\\033' in expression."},
                 {"Point", "Attempt to use a type name as an expression"}});
}

TEST(ShortFloats, EveryNumberSurvivesARoundTripAndTiesGoToEven) {
  for (const FloatFormat format : {FloatFormat::Half, FloatFormat::BFloat16}) {
    const auto encoded = [format](long double number) {
      uint16_t bits = 0;
      encode_float(number, format, writable_bytes_of(bits));
      return bits;
    };
    for (uint16_t bits = 0, next = 1; std::isfinite(decode_float(bytes_of(next), format));
         bits = next++) {
      const long double number = decode_float(bytes_of(bits), format);
      ASSERT_EQ(encoded(-number), bits | 0x8000);
      ASSERT_EQ(encoded((number + decode_float(bytes_of(next), format)) / 2), next & ~1);
    }
    EXPECT_EQ(float_to_string(bytes_of(encoded(1e40L)), format), "inf");
  }
}

TEST_F(Values, IntegerArithmeticAgreesWithTheCompiler) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    const auto a = static_cast<short>(random() | 1);
    const auto b = static_cast<unsigned>(random() | 1);
    const auto c = static_cast<long>(random()) >> 8;
    EXPECT_EQ(
        print(strfmt("(short){0} / {1}u + {2}l % (short){0} - ({1}u * (short){0} ^ {2}l >> 3)", a,
                     b, c)),
        std::to_string(a / b + c % a - ((b * a) ^ (c >> 3))));
  }
}

TEST(Spelling, CompilersAgreeOnceRespelled) {
  EXPECT_EQ(canonical_name("Box<const char *const, Box<int[2], 4U>>::Item"),
            "Box<char const* const, Box<int [2], 4u> >::Item");
  EXPECT_TRUE(is_same_name("Box<const int, 4UL>", "Box<int const, 4>"));
  EXPECT_EQ(abbreviated_name("std::set<int, std::less<void>, std::allocator<int> >"),
            "std::set<int, std::less<void>>");
  EXPECT_EQ(scope_of("a::b<c::d>::e"), "a::b<c::d>");
}

}  // namespace
}  // namespace wavestep::values
