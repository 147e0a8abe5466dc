#include <gtest/gtest.h>

#include "engine/breakpoints/location_spec.h"
#include "engine/inspect/accessor.h"
#include "engine/process/code_object_uri.h"
#include "engine/process/wave_geometry.h"
#include "support/error.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::engine {
namespace {

std::string parsed(std::string_view text) {
  const symbols::SourceFile file{.path = "/here.hip"};
  const LocationSpec spec = parse_location(
      text, Program(), [&] { return symbols::SourceLine{&file, 10}; },
      [](std::string_view) { return 16; });
  if (const auto* line = std::get_if<LineSpec>(&spec))
    return strfmt("{}|line {}", line->file, line->line);
  if (const auto* function = std::get_if<FunctionSpec>(&spec))
    return function->file + '|' + function->name;
  return strfmt("address {}", std::get<AddressSpec>(spec).address);
}

TEST(Location, TakesEachOfGdbsForms) {
  EXPECT_EQ(parsed("12"), "/here.hip|line 12");
  EXPECT_EQ(parsed("+2"), "/here.hip|line 12");
  EXPECT_EQ(parsed("-20"), "/here.hip|line 1");
  EXPECT_EQ(parsed("a b.hip:3"), "a b.hip|line 3");
  EXPECT_EQ(parsed("'a:b.hip':3"), "a:b.hip|line 3");
  EXPECT_EQ(parsed("\"a b.hip:3\""), "a b.hip|line 3");
  EXPECT_EQ(parsed("k.hip:ns::f<a::b>"), "k.hip|ns::f<a::b>");
  EXPECT_EQ(parsed("'ns::f(int)'"), "|ns::f(int)");
  EXPECT_EQ(parsed("f[abi:cxx11]"), "|f[abi:cxx11]");
  EXPECT_EQ(parsed("*main + 4"), "address 16");
  EXPECT_THROW(parsed("k.hip:"), Error);
  EXPECT_THROW(parsed("k.hip:99999999999"), Error);
}

TEST(CodeObjectUri, DecodesPathsAndRanges) {
  const auto file = CodeObjectUri::parse("file:///a%20b/caf%C3%A9#offset=8192&size=0x20");
  EXPECT_EQ(file.path, "/a b/café");
  EXPECT_EQ(file.offset, 8192U);
  EXPECT_EQ(file.size, 32U);
  EXPECT_EQ(CodeObjectUri::parse("file:///whole%").size, std::nullopt);
  EXPECT_EQ(CodeObjectUri::parse("memory://7#offset=0x10&size=9").offset, 16U);
  EXPECT_THROW(CodeObjectUri::parse("memory://7"), Error);
}

TEST(WaveGeometry, ClipsTheWorkgroupAtTheGridsEdge) {
  const target::Dispatch dispatch{.grid = {26, 9, 1}, .workgroup = {16, 9, 1}};
  const WaveGeometry edge(
      {.dispatch = target::DispatchId{1}, .workgroup = {1, 0, 0}, .index_in_workgroup = 1},
      dispatch);
  EXPECT_EQ(edge.used_lanes(), 26U);
  EXPECT_EQ(edge.position_of(7), (target::Dim3{1, 7, 0}));
  EXPECT_EQ(edge.lane_at({1, 7, 0}), 7U);
  EXPECT_EQ(edge.lane_at({10, 7, 0}), std::nullopt);
  EXPECT_EQ(workgroup_counts(dispatch), (target::Dim3{2, 1, 1}));
}

TEST(TargetIds, NameWavesAndLanesAsRocgdbDoes) {
  EXPECT_EQ(cli::shortened_kernel_name("a::B<c::d>::scale<e::f>"), "scale");
  EXPECT_EQ(cli::shortened_kernel_name("reduce_rows_then_columns"), "reduce_rows-8daf");
  EXPECT_EQ(engine::lane_ranges(0xffffffff000000d0), "4 6-7 32-63");
}

}  // namespace
}  // namespace wavestep::engine
