#include "ui/cli/session.h"

#include <cstdlib>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/completion.h"
#include "ui/cli/interrupts.h"
#include "ui/cli/proceeding.h"
#include "ui/cli/shell.h"

namespace wavestep::cli {
namespace {

class Session {
 public:
  Session(const SessionOptions& options, engine::Backends backends)
      : options_(options),
        shell_(std::move(backends), [this](std::string_view prompt) { return read_line(prompt); }) {
    shell_.commands().add("general", {new_ui_row()});
    if (!options.interpreter.empty()) {
      channel_ = options.open_channel(shell_, options.interpreter, "");
    } else if (!options.is_batch && input_is_terminal()) {
      editor_.emplace([this](std::string_view line) { return complete(shell_, line); },
                      [this](const auto& redraw) { await_input(redraw); });
    }
  }

  int run() {
    const InterruptHandlers handlers(shell_);
    const int status = serve();
    attempt([this] { leave_processes(shell_); });
    return status;
  }

 private:
  int serve() {
    try {
      if (!start() && options_.is_batch) return 1;
      run_scripts(options_.scripts);
      if (options_.is_batch) return last_failed_ || has_broken_script_ ? 1 : 0;
      shell_.set_interactive(true);
      if (!options_.interpreter.empty()) channel_->serve_until_readable(-1, {});
      for (;;) attempt([this] { serve_prompt(); });
    } catch (const QuitRequest& quit) {
      return quit.status;
    }
  }

  template <class Action>
  bool attempt(Action action) {
    last_failed_ = true;
    try {
      action();
      last_failed_ = false;
    } catch (const UnknownCommand& error) {
      has_broken_script_ = true;
      write_error(error.what());
    } catch (const Error& error) {
      write_error(error.what());
    }
    shell_.debugger().forget_ended_process();
    shell_.forget_interrupt();
    flush_output();
    return !last_failed_;
  }

  bool start() {
    if (!options_.banner.empty()) say("{}", options_.banner);
    shell_.debugger().launch_settings().terminal = options_.terminal;
    if (const char* home = std::getenv("HOME"); home != nullptr && options_.reads_init_file) {
      const std::string path = strfmt("{}/.wavestepinit", home);
      if (access(path.c_str(), F_OK) == 0) attempt([&] { shell_.execute_file(path); });
    }
    run_scripts(options_.early_scripts);

    std::vector<std::string> words;
    words.reserve(options_.arguments.size());
    for (const std::string& argument : options_.arguments) words.push_back(shell_quote(argument));
    if (!words.empty()) shell_.debugger().launch_settings().arguments = join(words, " ");
    return attempt([this] {
      if (!options_.cores.empty()) {
        open_core(shell_, options_.cores, options_.program.value_or(""));
      } else if (options_.program) {
        shell_.debugger().open(*options_.program);
      }
      if (options_.process) shell_.execute("attach " + *options_.process);
    });
  }

  void run_scripts(const std::vector<SessionOptions::Script>& scripts) {
    for (const SessionOptions::Script& script : scripts) {
      if (!script.is_file) {
        attempt([&] { shell_.execute(script.text); });
      } else if (!attempt([&] { shell_.execute_file(script.text); })) {
        has_broken_script_ = true;
      }
    }
  }

  Command new_ui_row() {
    const auto open = [this](Shell&, std::string_view arguments) {
      const std::string_view interpreter = take_word(arguments);
      if (arguments.empty()) fail("Usage: new-ui INTERPRETER TERMINAL");
      if (channel_) fail("An editor is connected already.");
      channel_ = options_.open_channel(shell_, interpreter, path_argument(arguments));
      say("New UI allocated");
    };
    return {
        "new-ui", open, "INTERPRETER TERMINAL",
        "Let an editor give GDB/MI commands on another terminal.\nThe prompt then comes back as "
        "soon as the program runs.",
        "new-ui mi /dev/pts/3"};
  }

  void await_input(const std::function<void()>& redraw = {}) {
    if (!channel_) return serve_until_readable(shell_, STDIN_FILENO, redraw);
    flush_output();
    channel_->serve_until_readable(STDIN_FILENO, redraw);
  }

  std::optional<std::string> read_line(std::string_view prompt) {
    if (editor_) return editor_->read(prompt);
    if (!options_.is_batch) write_output(prompt);
    await_input();
    return read_plain_line("");
  }

  void serve_prompt() {
    shell_.check_interrupt();
    std::optional<std::string> line =
        read_line((shell_.debugger().is_in_past() ? "[past] " : "") + shell_.settings().prompt);
    shell_.check_interrupt();
    if (!line) {
      say("quit");
      line = "quit";
    }
    if (trim(*line).empty()) return shell_.execute(std::string(repeatable_));
    repeatable_.clear();
    if (trim(*line).starts_with('#')) return;
    const Command& command = *shell_.commands().find(*line).command;
    if (command.repeat == Command::Repeat::Yes && !line->ends_with('&')) repeatable_ = *line;
    if (command.repeat == Command::Repeat::WithoutArguments) repeatable_ = command.name;
    shell_.execute(*line);
  }

  const SessionOptions& options_;
  Shell shell_;
  std::unique_ptr<Channel> channel_;
  std::optional<LineEditor> editor_;
  std::string repeatable_;  ///< What an empty line runs.
  // As in GDB, the last command decides a batch's status. But a mistyped command or a file that was
  // cut short fails it wherever it stands.
  bool last_failed_ = false;
  bool has_broken_script_ = false;
};

}  // namespace

int run_session(const SessionOptions& options, engine::Backends backends) {
  return Session(options, std::move(backends)).run();
}

}  // namespace wavestep::cli
