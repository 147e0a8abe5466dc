#include <cstdio>
#include <span>
#include <string_view>

#include "main/run_command.h"
#include "support/error.h"
#include "support/text.h"

namespace wavestep {
namespace {

RunOptions parse_run_options(std::span<char*> words) {
  RunOptions options;
  for (; !words.empty() && words.front()[0] == '-'; words = words.subspan(1)) {
    const std::string_view word = words.front();
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word == "--small-bar") {
      options.small_bar = true;
    } else if (word.starts_with("--arch=")) {
      options.architecture = value;
    } else if (word.starts_with("--gpu-threads=") && parse_decimal<unsigned>(value)) {
      options.gpu_threads = *parse_decimal<unsigned>(value);
    } else {
      fail("Unknown option {}.", word);
    }
  }
  if (words.empty()) fail("No program to run.");
  options.command.assign(words.begin(), words.end());
  return options;
}

}  // namespace
}  // namespace wavestep

int main(int argc, char** argv) {
  using namespace wavestep;
  try {
    if (argc < 2 || std::string_view(argv[1]) != "run") fail("Usage: wavestep run PROGRAM ARGS...");
    return run_command(parse_run_options({argv + 2, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavestep: %s\n", error.what());
    return 1;
  }
}
