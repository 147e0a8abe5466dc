#include <filesystem>

#include "support/text.h"
#include "ui/mi/commands/commands.h"

namespace wavestep::mi {
namespace {

std::string path_word(const std::string& path) { return strfmt("\"{}\"", path); }

bool is_open(Interpreter& mi, const std::string& path) {
  std::error_code missing;
  return std::filesystem::equivalent(path, mi.debugger().launch_path(), missing);
}

Tuple load_program(Interpreter& mi, Request& request) {
  // With no file it would forget the program, which Eclipse asks for before it attaches.
  if (!request.has_more()) return {};
  const std::string path = request.take_rest();
  // Opening a program ends its process, which the front end may just have attached to.
  if (!mi.debugger().is_running() || !is_open(mi, path)) mi.run_quietly("file " + path_word(path));
  return {};
}

Tuple load_symbols(Interpreter& mi, Request& request) {
  if (mi.debugger().launch_path().empty()) return load_program(mi, request);
  if (request.has_more() && !is_open(mi, request.take_rest())) {
    request.reject("Wavestep takes the symbols from the program itself.");
  }
  return {};
}

Tuple target_attach(Interpreter& mi, Request& request) {
  mi.run_quietly("attach " + request.take("a process"));
  return {};
}

Tuple target_detach(Interpreter& mi, Request& /*request*/) {
  mi.run_quietly("detach");
  return {};
}

Tuple target_select(Interpreter& mi, Request& request) {
  const std::string type = request.take("a type of target");
  if (type != "core" && type != "native") {
    request.reject("Wavestep has no remote targets. Run it on the machine that has the program.");
  }
  if (type == "core")
    cli::write_output(mi.run_quietly("core-file " + path_word(request.take_rest())));
  mi.set_result_class("connected");
  return {};
}

Tuple environment_cd(Interpreter& mi, Request& request) {
  if (!request.has_more()) request.reject("Expected a folder.");
  mi.run_quietly("cd " + path_word(request.take_rest()));
  return {};
}

Tuple environment_pwd(Interpreter& /*mi*/, Request& /*request*/) {
  std::error_code removed;
  return {{"cwd", std::filesystem::current_path(removed).string()}};
}

Tuple environment_directory(Interpreter& mi, Request& request) {
  if (request.take_flag("-r")) mi.run_quietly("directory");
  const std::vector<std::string> added = request.take_all();
  for (auto folder = added.rbegin(); folder != added.rend(); ++folder) {
    mi.run_quietly("directory " + path_word(*folder));
  }
  std::vector<std::string> all = mi.shell().sources().directories();
  all.insert(all.end(), {"$cdir", "$cwd"});
  return {{"source-path", join(all, ":")}};
}

Tuple environment_path(Interpreter& mi, Request& request) {
  std::string& path = mi.debugger().launch_settings().environment["PATH"];
  if (request.take_flag("-r")) path = current_environment()["PATH"];
  std::vector<std::string> folders = request.take_all();
  if (!path.empty()) folders.push_back(path);
  path = join(folders, ":");
  return {{"path", path}};
}

Tuple tty_set(Interpreter& mi, Request& request) {
  mi.debugger().launch_settings().terminal = request.take_rest();
  return {};
}

Tuple tty_show(Interpreter& mi, Request& /*request*/) {
  const std::string& terminal = mi.debugger().launch_settings().terminal;
  if (terminal.empty()) return {};
  return {{"inferior_tty_terminal", terminal}};
}

}  // namespace

std::vector<Command> target_commands() {
  return {
      {"file-exec-and-symbols", load_program},
      {"file-exec-file", load_program},
      {"file-symbol-file", load_symbols},
      {"target-attach", target_attach},
      {"target-detach", target_detach},
      {"target-select", target_select},
      {"environment-cd", environment_cd},
      {"environment-pwd", environment_pwd},
      {"environment-directory", environment_directory},
      {"environment-path", environment_path},
      {"inferior-tty-set", tty_set},
      {"inferior-tty-show", tty_show},
  };
}

}  // namespace wavestep::mi
