#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ui/cli/shell.h"
#include "ui/mi/notifier.h"
#include "ui/mi/request.h"
#include "ui/mi/variable_objects.h"

namespace wavestep::mi {

/// Carries out a front end's lines, and tells it when the program runs and stops.
///
/// Each line gets exactly one result record. A command that resumes the program gets its
/// `^running` at that moment, and whatever it says later goes to the log.
class Interpreter final : public cli::Listener {
 public:
  /// If it `is_alone`, there is no prompt, and all that the debugger prints goes to the front end.
  Interpreter(cli::Shell& shell, Link& link, Dialect dialect, bool is_alone);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() override;

  /// Ends the start-up scripts with the first prompt. Later calls do nothing.
  void begin();
  bool is_program_running();
  /// Whether it takes commands while the program runs.
  bool is_asynchronous();
  bool takes_commands() { return is_asynchronous() || !is_program_running(); }
  void execute(std::string_view line);
  /// Sends any error to the log.
  void attempt(const std::function<void()>& action);
  /// Of all that has changed since the front end last heard.
  void tell_news();

  // For the commands.

  cli::Shell& shell() { return shell_; }
  engine::Debugger& debugger() { return shell_.debugger(); }
  Dialect& dialect() { return dialect_; }
  Notifier& notifier() { return notifier_; }
  VariableObjects& variables() { return variables_; }
  /// Register contents as `-data-list-changed-registers` last saw them.
  std::map<std::string, std::string>& last_registers() { return last_registers_; }
  /// Runs a console command as if the user had typed it.
  void run_console(std::string_view line);
  /// Runs one on behalf of an MI command, and gives what it printed. Warnings go to the log.
  std::string run_quietly(std::string_view line);
  /// In place of "done".
  void set_result_class(std::string_view name) { result_class_ = name; }
  void print(cli::Stream stream, std::string_view text);

  bool has_time() const override { return !has_begun_; }
  bool wants_text_of(const engine::Stop& stop) override;
  void resumed(const engine::Thread& thread) override;
  void stopped(const engine::Stop& stop) override;
  void returned(size_t history_number, const values::Value& value) override;

 private:
  Tuple dispatch(std::string_view line);
  void run(std::string_view line);
  void answer(std::string_view result_class, const Tuple& results = {});
  void refuse(const Error& error, const Tuple& more = {});
  void tell_of_halted_process();
  std::optional<std::string> read_body_line(std::string_view prompt);

  cli::Shell& shell_;
  Link& link_;
  Dialect dialect_;
  Notifier notifier_{shell_, link_, dialect_};
  VariableObjects variables_{shell_};
  std::map<std::string, std::string> last_registers_;
  std::optional<cli::OutputCapture> capture_;
  bool has_begun_ = false;

  // Of the line that is being carried out.
  std::optional<std::string> token_;  ///< Until it has been answered.
  std::string result_class_;
  std::string_view arrival_;  ///< The reason to give when a step that it starts has ended.
  bool is_from_console_ = true;

  struct Step {
    std::string_view arrival;
    bool is_from_console = false;
  };
  std::map<engine::Thread, Step> steps_;
  std::set<int> stopped_threads_;  ///< In non-stop mode, as the front end knows them.
  Tuple returned_;
};

}  // namespace wavestep::mi
