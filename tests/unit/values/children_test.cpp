#include "values/children.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "unit/values/sample_program.h"

namespace wavestep::values {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ChildrenOf : public testing::Test {
 protected:
  /// "NAME PATH VALUE" for each, after checking that the path leads to the value.
  std::vector<std::string> list(const std::string& expression, uint64_t first = 0) {
    Children children(evaluate(expression, program), expression, program);
    std::vector<std::string> rows;
    for (const Child& child : children.page(first, 4)) {
      const std::string text = format_value(child.value, program, {}, Style::Listing);
      EXPECT_EQ(format_value(evaluate(child.path, program), program, {}, Style::Listing), text);
      rows.push_back(strfmt("{} {} {}", child.name, child.path, text));
    }
    return rows;
  }

  SampleProgram program;
};

TEST_F(ChildrenOf, RecordsAreTheirMembers) {
  EXPECT_THAT(list("point"), ElementsAre("x point.x 3", "y point.y 4"));
  EXPECT_THAT(list("&point"), ElementsAre("x (&point)->x 3", "y (&point)->y 4"));
  EXPECT_THAT(list("bits"), ElementsAre("low bits.low 5", "high bits.high -1"));
  EXPECT_THAT(list("split"), ElementsAre("x split.x 11", "y split.y <optimized out>"));
  EXPECT_THAT(list("v", 3), ElementsAre("w v.w 4"));
}

TEST_F(ChildrenOf, PointersAreWhatTheyLeadTo) {
  EXPECT_THAT(list("p"), ElementsAre("*p *p 2"));
  EXPECT_THAT(list("(int*)a"), ElementsAre("*((int*)a) *((int*)a) 1"));
  EXPECT_THAT(list("(void*)p"), IsEmpty());
}

TEST_F(ChildrenOf, SequencesComeInPages) {
  EXPECT_THAT(list("a", 2), ElementsAre("[2] a[2] 3", "[3] a[3] 4"));
  EXPECT_THAT(list("*p@2"), ElementsAre("[0] (*p@2)[0] 2", "[1] (*p@2)[1] 3"));
  EXPECT_THAT(list("vec", 2), ElementsAre("[2] vec[2] 3"));
  EXPECT_THAT(list("a", 9), IsEmpty());
  Children ocean(evaluate("ocean", program), "ocean", program);
  EXPECT_TRUE(ocean.are_indexed());
  EXPECT_EQ(ocean.count(), 1000000000);
  EXPECT_EQ(ocean.page(999999999, 100).at(0).path, "ocean[999999999]");
}

TEST_F(ChildrenOf, NumbersAndStringsAreNone) {
  for (const char* leaf : {"i", "r", "h", "gone", "str"}) EXPECT_THAT(list(leaf), IsEmpty());
}

TEST_F(ChildrenOf, CorruptValuesComeToAnEnd) {
  EXPECT_EQ(Children(evaluate("knot", program), "knot", program).count(), 2);
  EXPECT_FALSE(Children(evaluate("ring", program), "ring", program).are_indexed());
}

}  // namespace
}  // namespace wavestep::values
