#include "main/check_command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "engine/check/reports.h"
#include "engine/control/signals.h"
#include "main/check_progress.h"
#include "support/error.h"
#include "target/virtual/checking.h"
#include "target/virtual/descriptions.h"
#include "ui/sarif/sarif.h"
#include "values/text.h"

namespace wavestep {
namespace {

using engine::Report;
using Format = CheckOptions::Format;

class CheckedRun final : public RunObserver {
 public:
  explicit CheckedRun(engine::Reports& reports) : reports_(reports) {}

  bool has_faulted() const { return has_faulted_; }

 private:
  void started(pid_t) override {
    if (isatty(STDERR_FILENO) != 0) progress_.emplace(reports_);
  }

  void connected(vgpu::Process& process) override {
    target::set_checks(process, reports_.make_client(target::describe(process)));
  }

  bool explains_fault_at(uint64_t pc) override {
    const bool is_known = reports_.has_bad_access_at(pc);
    if (is_known) has_faulted_ = true;
    return is_known;
  }

  engine::Reports& reports_;
  std::atomic<bool> has_faulted_ = false;
  std::optional<CheckProgress> progress_;
};

/// Where the findings go, besides the summary. It is opened before the run, so that a bad name
/// wastes none, and keeps its old contents until the run is over.
class Output {
 public:
  explicit Output(const CheckOptions& options) : name_(options.output.value_or("standard output")) {
    if (options.output) {
      fd_ = UniqueFd(open(name_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
      is_named_ = true;
    } else {
      // What the program prints would spoil the log.
      fd_ = UniqueFd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
      dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    if (!fd_) fail_with_errno(name_);
  }

  void write(std::string_view text) const {
    // A pipe or a terminal has no length.
    if (is_named_ && ftruncate(fd_.get(), 0) != 0 && errno != EINVAL) fail_with_errno(name_);
    if (dprintf(fd_.get(), "%.*s", static_cast<int>(text.size()), text.data()) < 0) {
      fail_with_errno(name_);
    }
  }

 private:
  std::string name_;
  UniqueFd fd_;
  bool is_named_ = false;
};

std::string text_of(std::span<const Report> reports) {
  std::string text;
  for (const Report& report : reports) {
    if (report.is_suppressed) continue;
    for (const std::string& line : lines_of(report)) text += values::escape_controls(line) + "\n";
    text += "\n";
  }
  return text;
}

std::string summary_of(std::span<const Report> reports, engine::Reports& run, int status,
                       bool has_faulted) {
  const size_t suppressed = std::ranges::count(reports, true, &Report::is_suppressed);
  const size_t found = reports.size() - suppressed;
  std::string text =
      found == 0 ? "no findings" : strfmt("{} finding{}", found, found > 1 ? "s" : "");
  if (suppressed != 0) text += strfmt(", {} suppressed", suppressed);
  if (run.progress().launches == 0) text += "; the program launched no kernel";
  if (std::ranges::count(reports, findings::Kind::Hang, &Report::kind) != 0) {
    text += "; the program hung and was ended";
  } else if (has_faulted) {
    text += "; the program faulted and was ended";
  } else if (WIFSIGNALED(status)) {
    text += "; the program was ended by " + engine::signal_name(WTERMSIG(status));
  }
  return strfmt("wavestep: {}.\n", text);
}

}  // namespace

int check_command(const CheckOptions& options) {
  const auto reports = std::make_shared<engine::Reports>(engine::Reports::Audience::Reader);
  reports->set_kinds(options.kinds);
  for (const std::string& path : options.suppression_files) reports->add_suppressions(path);
  std::optional<Output> output;
  if (options.output || options.format == Format::Sarif) output.emplace(options);

  const auto [status, has_faulted] = [&] {
    CheckedRun run(*reports);
    return std::pair{run_to_end(options.run, &run), run.has_faulted()};
  }();

  const std::vector<Report> found = reports->all();
  const std::string text = text_of(found);
  const bool is_sarif = options.format == Format::Sarif;
  if (is_sarif || !output) std::fputs(text.c_str(), stderr);
  try {
    if (output) output->write(is_sarif ? sarif::log_of(found) : text);
  } catch (const Error&) {
    if (!is_sarif) std::fputs(text.c_str(), stderr);  // So that the run is not lost.
    throw;
  }
  std::fputs(summary_of(found, *reports, status, has_faulted).c_str(), stderr);
  return text.empty() ? exit_as(status) : 1;
}

}  // namespace wavestep
