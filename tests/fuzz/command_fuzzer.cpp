// Runs its input as a command script, with no program. An `Error` is a right answer.

#include "ui/cli/shell.h"

namespace wavestep::cli {
namespace {

void run_script(std::string_view script) {
  Shell::Lines lines;
  while (!script.empty()) {
    const size_t end = std::min(script.find('\n'), script.size() - 1);
    lines.emplace_back(script.substr(0, end + 1));
    script.remove_prefix(end + 1);
  }

  Shell shell({}, [](std::string_view) { return std::nullopt; });
  // These reach outside the process, or are meant to take as long as they are told to.
  for (const char* name : {"shell", "source", "file", "cd", "complete", "while", "printf", "eval",
                           "set logging enabled"}) {
    Command harmless = *shell.commands().find(name).command;
    harmless.run = [](Shell&, std::string_view) {};
    shell.commands().add("general", {harmless});
  }
  try {
    shell.execute(lines);
  } catch (const Error&) {
    return;
  } catch (const QuitRequest&) {
    return;
  }
}

}  // namespace
}  // namespace wavestep::cli

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  wavestep::cli::run_script({data, size});
  return 0;
}
