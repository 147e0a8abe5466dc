// Shared variables of inlined functions, and those that have namesakes.

#include <gtest/gtest.h>
#include <unistd.h>

#include "fake_frame.h"
#include "support/format.h"
#include "symbols/module.h"

namespace wavestep::symbols {
namespace {

/// The offsets were read from the output of the compilers' layout pass. "?" is unknown.
struct SharedBuild {
  const char* name;
  const char* stages;  ///< In the kernel, in reverse<int> and in reverse<float>.
  const char* count;
  const char* tile;
};

void PrintTo(const SharedBuild& build, std::ostream* out) { *out << build.name; }

const Variable* local_of(const Module& module, const char* function, std::string_view name) {
  const Scope& body = *module.find_functions(function).at(0).after_prologue.function->body;
  const auto found = std::ranges::find(body.variables, name, &Variable::name);
  return found != body.variables.end() ? *found : nullptr;
}

class SharedVariables : public testing::TestWithParam<SharedBuild> {
 protected:
  void SetUp() override {
    const std::string path = strfmt("{}/{}", BUILT, GetParam().name);
    if (access(path.c_str(), R_OK) != 0) GTEST_SKIP() << "That clang is not installed.";
    module = Module::open(path);
  }

  std::string offset(const char* kernel, const Variable* variable) const {
    if (variable == nullptr) return "missing";
    FakeFrame frame;
    frame.kernel = module->find_functions(kernel).at(0).entry;
    const auto address = module->locate(*variable, {frame}).address();
    return address ? std::to_string(address->offset) : "?";
  }

  std::shared_ptr<Module> module;
};

const SharedBuild kSharedBuilds[] = {
    {"shared15_O0", "0 256 512", "768", "?"},         {"shared15_O2", "0 256 512", "768", "?"},
    {"shared22_O0", "512 256 0", "768", "0"},         {"shared22_O2", "512 256 0", "768", "?"},
    {"shared22_sourceless", "512 256 0", "768", "0"},
};
INSTANTIATE_TEST_SUITE_P(Compilers, SharedVariables, testing::ValuesIn(kSharedBuilds));

TEST_P(SharedVariables, OfInlinedFunctionsHaveTheirOwnBytes) {
  const auto stage = [&](const char* function) {
    return offset("inlining", local_of(*module, function, "stage"));
  };
  EXPECT_EQ(strfmt("{} {} {}", stage("inlining"), stage("reverse<int>"), stage("reverse<float>")),
            GetParam().stages);
  EXPECT_EQ(offset("inlining", local_of(*module, "inlining", "count")), GetParam().count);
}

TEST_P(SharedVariables, AreNotTakenForALocalOfTheSameName) {
  EXPECT_EQ(offset("calling", module->find_variable("tile")), GetParam().tile);
}

}  // namespace
}  // namespace wavestep::symbols
